import { createContext, useContext } from 'react';
import type { Session } from '../src/operations/console.js';
import type { Name } from './routes.js';

export const IdentityContext = createContext<Session | undefined>(undefined);

export function useIdentity(): Session {
  return useContext(IdentityContext) as Session;
}

/** Whether the server would let this token call the operation. A view leaves out what it would refuse. */
export function useMay(operation: Name): boolean {
  return useIdentity().operations.includes(operation);
}

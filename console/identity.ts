import { createContext, useContext } from 'react';
import type { Session } from '../src/operations/console.js';
import { address, request } from './api.js';

export const SESSION = {
  queryKey: ['session'],
  queryFn: async (): Promise<Session> => (await request(address('session'))).json(),
};

export const IdentityContext = createContext<Session | undefined>(undefined);

export function useIdentity(): Session {
  return useContext(IdentityContext) as Session;
}

/** Whether the server would let this token call the operation. A view leaves out what it would refuse. */
export function useMay(operation: string): boolean {
  return useIdentity().operations.includes(operation);
}

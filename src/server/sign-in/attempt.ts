// No server remembers a sign-in that is under way. Whoever began it keeps its ticket, from which any server that has the
// ledger's keys derives the same state, nonce and PKCE verifier. So a code is worth nothing without the ticket, and a
// ticket that was changed fits no code.
//
//   ticket = <when it began> "." <the command line's port, or 0 for the console> "." <secret>
//   state  = <that port> "." <digest>
import { randomBytes } from 'node:crypto';
import type { View } from '../../ledger/view.js';
import { CustodyError } from '../../model/errors.js';

const ATTEMPT_MS = 600_000;

export const TICKET = /^\d{1,15}\.\d{1,5}\.[\w-]{43}$/;

export interface Attempt {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
  readonly isForCommandLine: boolean;
}

export function newTicket({ now }: View, port = 0): string {
  return `${now}.${port}.${randomBytes(32).toString('base64url')}`;
}

export function attemptOf({ now, digest }: View, ticket: string): Attempt {
  const [began, port] = ticket.split('.').map(Number) as [number, number];
  if (now - began > ATTEMPT_MS) throw new CustodyError('unauthenticated', 'The sign-in took too long. Start again.');
  const derive = (use: string): string => digest('sign-in', use, '1', ticket) + digest('sign-in', use, '2', ticket);
  return {
    state: `${port}.${derive('state')}`,
    nonce: derive('nonce'),
    verifier: derive('verifier'),
    isForCommandLine: port !== 0,
  };
}

/** The port on which the command line waits, if the state is of its sign-in. */
export function portIn(state: string): number | undefined {
  const port = Number(/^(\d{1,5})\.\w+$/.exec(state)?.[1]);
  return port > 0 && port <= 65_535 ? port : undefined;
}

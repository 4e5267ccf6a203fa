import type { Id } from '../../model/ids.js';
import type { Journal } from '../journal.js';
import { type Next, next } from '../next.js';
import { isDead } from './holder.js';
import type { Port } from './port.js';

export interface Survey {
  readonly journal: Journal;
  /** The leases whose processes are gone from this machine. */
  readonly abandoned: readonly Id[];
  readonly upcoming: Next;
}

/** What comes next in a run, as every driver asks it. */
export async function survey(port: Port): Promise<Survey> {
  const { journal, now, leases } = await port.read();
  const abandoned = leases.filter(({ holder }) => isDead(holder)).map(({ lease }) => lease);
  return { journal, abandoned, upcoming: next(journal, now, abandoned) };
}

import { shownName } from '../../authority/people.js';
import { restrictionOn, type Subject } from '../../authority/restrictions.js';
import { chainOf, hasEnded } from '../../authority/standing.js';
import { ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { findEntry, findRun } from '../../steps/find.js';

export interface Suspension {
  readonly id: Id;
  readonly subject: Subject;
  readonly time: string;
  /** The person who ordered it. The gate's own names the action that caused it. */
  readonly by?: string;
  readonly cause?: Id;
  readonly reason?: string;
}

/** What a user means to resume: a grant, a run, or the subject of an order that is still in force. */
export async function subjectNamed(ledger: Ledger, text: string): Promise<Subject> {
  const entry = await findEntry(ledger, text, 'grant or order', ['grant', 'suspension', 'revocation']).catch(
    unlessAbsent,
  );
  if (entry?.kind === 'grant') return { type: 'grant', id: entry.id };
  if (entry) {
    // A later order may have another reason, which whoever holds the old id has not seen.
    if (await isInForce(ledger, entry)) return spelled(ledger, entry.body.subject);
    throw new CustodyError('conflict', 'That order is no longer in force. `custody status` lists those that are.');
  }
  const run = await findRun(ledger, text).catch(unlessAbsent);
  if (run) return { type: 'run', id: run };
  throw new CustodyError('not-found', `No grant, run or suspension has the id "${text}". For an agent, use --agent.`);
}

/** How many suspensions hold back something that could be resumed, and the latest of them. */
export async function suspensionsInForce(
  ledger: Ledger,
  limit: number,
): Promise<{ count: number; latest: Suspension[] }> {
  const latest: Suspension[] = [];
  let count = 0;
  for await (const page of ledger.scan(ofKind('suspension'), { order: 'newest' })) {
    for (const entry of page as Entry<'suspension'>[]) {
      if (entry.body.subject.type === 'tenant' || !(await isInForce(ledger, entry))) continue;
      if (await isPastResuming(ledger, entry.body.subject)) continue;
      if (count++ < limit) latest.push(await describeOrder(ledger, entry));
    }
  }
  return { count, latest };
}

export async function describeOrder(ledger: Ledger, entry: Entry<'suspension' | 'revocation'>): Promise<Suspension> {
  const { reason } = await ledger.payloadsOf(entry, ['reason']);
  return {
    id: entry.id,
    subject: await spelled(ledger, entry.body.subject),
    time: new Date(entry.time).toISOString(),
    by: entry.actor?.type === 'person' ? await shownName(ledger, entry.actor.id) : undefined,
    cause: entry.causes?.[0],
    reason: typeof reason === 'string' ? reason : undefined,
  };
}

async function isInForce(ledger: Ledger, { id, body }: Entry<'suspension' | 'revocation'>): Promise<boolean> {
  return (await restrictionOn(ledger, body.subject)).block?.id === id;
}

/** A grant or a run also ends with whatever it rests on, and that leaves its own suspension standing. */
async function isPastResuming(ledger: Ledger, { type, id }: Subject): Promise<boolean> {
  const held = type === 'grant' || type === 'run' ? await ledger.get(id as Id) : undefined;
  if (!(isKind(held, 'grant') || isKind(held, 'trigger'))) return false;
  const { person } = held.body;
  if (person === undefined) return false;
  const run = type === 'run' ? held : held.run && (await ledger.get(held.run));
  const chain = await chainOf(ledger, type === 'run' ? held.grant : held.id);
  return hasEnded(ledger, { person, chain, run: run && isKind(run, 'trigger') ? run : undefined });
}

async function spelled(ledger: Ledger, { type, id }: Subject): Promise<Subject> {
  return { type, id: type === 'agent' && id !== undefined ? (await ledger.spell([id])).get(id) : id };
}

function unlessAbsent(error: unknown): undefined {
  if (error instanceof CustodyError && error.code === 'not-found') return undefined;
  throw error;
}

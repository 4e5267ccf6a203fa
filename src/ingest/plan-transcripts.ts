import type { Ledger } from '../ledger/ledger.js';
import type { Id } from '../model/ids.js';
import type { PreparedRecord } from './draft.js';
import type { Plan } from './plan.js';
import { asGated, gatedTwins } from './seen-twice.js';
import { writesFor } from './trace/changes.js';
import { asAction, sightingOf, type TraceStep } from './trace/step.js';
import { storedSteps } from './trace/stored.js';

/**
 * For a transcript's records. Its host may write a call down before it asks the gate, so a call that is in the ledger
 * already is looked at again when its outcome comes.
 */
export async function planTranscripts(ledger: Ledger, pieces: readonly (readonly PreparedRecord[])[]): Promise<Plan[]> {
  const records = pieces.flat().filter(({ firstHandIds }) => !firstHandIds);
  const calls = new Map<Id, TraceStep>(
    records.filter(({ record }) => record.kind === 'action').map((call) => [call.id, call]),
  );
  const given = new Set(calls.keys());
  const endings = new Map(
    records.filter(({ record }) => record.kind === 'outcome').map((ending) => [ending.links.parent as Id, ending]),
  );
  const load = async (ids: Id[]) => storedSteps(ledger, await ledger.getAll(ids), records[0]?.place ?? { file: '' });
  for (const [id, { step }] of await load([...endings.keys()].filter((id) => id && !calls.has(id)))) {
    const seen = sightingOf(step);
    if (seen) calls.set(id, asAction(step, seen));
  }
  const ended = (call: TraceStep): TraceStep => ({ ...call, ending: endings.get(call.id) });
  const twins = await gatedTwins(ledger, [...calls.values()].map(ended));
  const stored = await load([...twins.keys()]);

  return pieces.map((piece) => {
    const [writes, steps]: [PreparedRecord[], PreparedRecord[]] = [[], []];
    let skipped = 0;
    for (const prepared of piece) {
      const id = prepared.record.kind === 'outcome' ? (prepared.links.parent as Id) : prepared.id;
      const [call, twin, kept] = [calls.get(id), twins.get(id), stored.get(id)];
      const isJoined = call && twin;
      if (!isJoined || prepared.id !== id) writes.push(prepared);
      steps.push(prepared);
      if (!isJoined) continue;
      const { step } = asGated({ ...call, ending: undefined }, twin);
      const { conflict } = asGated(ended(call), twin);
      const isFirst = prepared.id === id || !given.has(id);
      const changes = isFirst && !kept?.step.sameAs ? writesFor(step, undefined, kept, ledger.digest) : [];
      if (changes.length === 0 && prepared.id === id) skipped++;
      writes.push(...changes, ...(conflict && isFirst && !kept?.isErased ? [conflict] : []));
      steps.push(step);
    }
    return { writes, steps, skipped };
  });
}

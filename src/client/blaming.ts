import { blameRun } from '../investigate/blame/blame.js';
import type { Blame } from '../investigate/blame/report.js';
import type { RunCode } from '../investigate/replay/code.js';
import { type Replay, replayStep } from '../investigate/replay/replay.js';
import { CustodyError } from '../model/errors.js';
import { newId } from '../model/ids.js';
import { disputeField, getReplayRecord } from '../operations/blame.js';
import type { Client, Custody } from './custody.js';

export interface BlameOptions {
  /** The most counterfactual replays. The default, 1,024, covers every set of ten suspects. */
  readonly budget?: number;
}

/** Names the steps that introduced a run's fault. The code runs in this process, and nothing is recorded. */
export async function blame(
  custody: Custody,
  run: string,
  code: RunCode = {},
  { budget }: BlameOptions = {},
): Promise<Blame> {
  if (budget !== undefined && !(Number.isSafeInteger(budget) && budget > 0)) {
    throw new CustodyError('invalid-input', 'The budget must be a whole number above 0.');
  }
  const { transport, current } = (custody as Client).session;
  const record = await transport.call(getReplayRecord, { id: run, of: 'run' });
  // Outside any run's context, a tool that the code reaches by `custody.tool` is denied.
  return current.exit(() => blameRun(record.run, code, budget));
}

/** Runs a recorded step or decision again on its recorded input, with its tools answered from the record. */
export async function replay(custody: Custody, id: string, code: RunCode = {}): Promise<Replay> {
  const { transport, current } = (custody as Client).session;
  const { run, entry } = await transport.call(getReplayRecord, { id, of: 'step' });
  return current.exit(() => replayStep(run, entry, code));
}

/** Records that one field of an output is wrong. Blame then starts from it. */
export async function dispute(
  custody: Custody,
  id: string,
  said: { readonly field: string; readonly value?: unknown; readonly reason?: string; readonly as?: string },
): Promise<{ readonly id: string }> {
  const recorded = await (custody as Client).session.transport.call(disputeField, { ...said, id: newId(), step: id });
  return { id: recorded.id };
}

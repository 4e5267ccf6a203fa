import type { Id } from '../../model/ids.js';
import type { RunCode } from '../replay/code.js';
import type { RecordedRun } from '../replay/recorded-run.js';
import { type Replay, replayStep } from '../replay/replay.js';
import { blameRun } from './blame.js';
import type { Blame } from './report.js';
import { shippedCode } from './shipped.js';

/** With the user's code or, given none, with that of the package's own example if the run is one of its. */
export async function blameWith(run: RecordedRun, code: RunCode | undefined, budget?: number): Promise<Blame> {
  const shipped = code ? undefined : await shippedCode(run);
  const blame = await blameRun(run, code ?? shipped ?? {}, budget);
  if (!shipped) return blame;
  return { ...blame, assumed: [`The code of the package's own "${run.workflow}" example is right.`, ...blame.assumed] };
}

export async function replayWith(run: RecordedRun, id: Id, code: RunCode | undefined): Promise<Replay> {
  return replayStep(run, id, code ?? (await shippedCode(run)) ?? {});
}

import { readDocument } from './events.js';
import { objectIn, parseOrNothing, textIn, timeIn } from './fields.js';
import { ifAbsent } from './snapshot.js';

/** What the older generation's transcripts leave out, and the diagnostics beside them hold. */
export interface Trajectory {
  readonly sessionKey?: string;
  /** In order of their start. */
  readonly runs: readonly Run[];
}

interface Run {
  readonly id: string;
  readonly start: number;
  end?: number;
}

export async function readTrajectory(file: string | undefined): Promise<Trajectory> {
  const text = (file && (await readDocument(file).catch(ifAbsent))) ?? '';
  const runs: Run[] = [];
  let sessionKey: string | undefined;
  // The other events repeat the whole prompt, and are not worth parsing.
  for (const json of text.split('\n').filter((line) => /"session\.(started|ended)"/.test(line))) {
    const event = objectIn(parseOrNothing(json));
    const [id, at, last] = [textIn(event.runId), timeIn(event.ts), runs.at(-1)];
    sessionKey ??= textIn(event.sessionKey);
    if (event.type === 'session.started' && id && at) runs.push({ id, start: at });
    if (event.type === 'session.ended' && last && last.id === id) last.end = at;
  }
  return { sessionKey, runs };
}

export function runAt({ runs }: Trajectory, at: number | undefined): string | undefined {
  if (at === undefined) return undefined;
  const run = runs.findLast(({ start }) => start <= at);
  return run && at <= (run.end ?? at) ? run.id : undefined;
}

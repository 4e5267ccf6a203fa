import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { CustodyError } from '../../model/errors.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { listIn, objectIn, parseOrNothing, textIn, timeIn } from '../fields.js';
import { parseLines, readDocument, type Transcript } from './events.js';
import { ifAbsent, signatureOf } from './snapshot.js';

const TRANSCRIPT_NAME = /^([^.].*?)\.jsonl(\.(deleted|reset)\..+|\.zst)?$/;
/** Diagnostics, and copies that OpenClaw takes before it compacts a transcript. */
const OTHER_NAME = /\.(trajectory|acp-stream|checkpoint\.[\w-]+)\.jsonl|\.(tmp|lock)$/;

/** The transcripts in an agent's `sessions` folder. */
export async function fileTranscripts(folder: string, agent: string): Promise<Transcript[]> {
  const transcripts: Transcript[] = [];
  for (const name of await namesIn(folder)) {
    const session = TRANSCRIPT_NAME.exec(name)?.[1];
    if (!session || OTHER_NAME.test(name)) continue;
    const file = join(folder, name);
    transcripts.push({
      place: { file },
      agent,
      session,
      signature: await signatureOf(file),
      trajectory: join(folder, `${session}.trajectory.jsonl`),
      lines: async () => parseLines(await readDocument(file), { file }),
    });
  }
  return transcripts;
}

/** `sessions.json`: the entry of each session key. */
export async function readSessionIndex(file: string): Promise<[key: string, entry: JsonObject][]> {
  const text = (await readDocument(file).catch(ifAbsent)) ?? '{}';
  const index = parseOrNothing(text);
  if (!isObject(index)) throw new CustodyError('invalid-input', 'This is not a JSON object of sessions.');
  return Object.entries(index).map(([key, entry]) => [key, objectIn(entry)]);
}

/** Every session that an entry names: the current one, those before a reset, and a file with another name. */
export function sessionsOf(entry: JsonObject): string[] {
  const named = /([^/\\]+)\.jsonl$/.exec(textIn(entry.sessionFile) ?? '')?.[1];
  return [...listIn(entry.usageFamilySessionIds), entry.sessionId, named].flatMap((id) => textIn(id) ?? []);
}

export async function namesIn(folder: string): Promise<string[]> {
  return ((await readdir(folder).catch(ifAbsent)) ?? []).sort();
}

/** The session key and run times, which older OpenClaw releases write to a diagnostics file and not the transcript. */
export interface Trajectory {
  readonly sessionKey?: string;
  /** In order of their start. */
  readonly runs: readonly TrajectoryRun[];
}

interface TrajectoryRun {
  readonly id: string;
  readonly start: number;
  end?: number;
}

export async function readTrajectory(file: string | undefined): Promise<Trajectory> {
  const text = (file && (await readDocument(file).catch(ifAbsent))) ?? '';
  const runs: TrajectoryRun[] = [];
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

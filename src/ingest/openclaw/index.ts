import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { ReadResult } from '../record.js';
import type { Transcript, TranscriptLine } from './events.js';
import { readTrajectory } from './files.js';
import { type FirstHandIndex, settledLines } from './first-hand-index.js';
import { Folder } from './folder.js';
import type { Conversation } from './keys.js';
import { pairHandoffs, type Spawned } from './mail.js';
import { FolderProgress } from './progress.js';
import { conversationOf, type LoadedTranscript, readTranscript } from './transcript.js';
import type { SubagentFacts } from './turns.js';

interface FolderPass {
  readonly folder: Folder;
  readonly progress: FolderProgress;
  readonly follows: boolean;
  readonly firstHand?: FirstHandIndex;
}

/** Whether this is an OpenClaw state folder, of either generation. */
export function isOpenClawFolder(path: string): boolean {
  const agents = join(path, 'agents');
  if (!existsSync(agents) || !statSync(agents).isDirectory()) return false;
  // A folder of traces may have an `agents` of its own.
  const parts = readdirSync(agents).flatMap((agent) => [join(agents, agent, 'sessions'), join(agents, agent, 'agent')]);
  return [join(path, 'openclaw.json'), ...parts].some((part) => existsSync(part));
}

/**
 * Reads a state folder and leaves it as it was. To follow a live one, give the same `seen` to every pass:
 * a pass then yields what is new, and leaves a half-written last line for the next.
 */
export async function* readOpenClaw(path: string, seen?: Map<string, string>): AsyncIterable<ReadResult> {
  const folder = new Folder(path);
  const progress = new FolderProgress(seen ?? new Map(), path);
  try {
    const changed = [...(await folder.signatures())].filter(([agent, signature]) => !progress.has(agent, signature));
    for (const [agent] of changed) await folder.openAgent(agent);
    const plugin = changed.length > 0 ? await folder.plugin() : undefined;
    if (plugin) {
      const { firstHand } = plugin;
      yield* readTranscripts({ folder, progress, follows: seen !== undefined, firstHand });
      for (const { key, ...handoff } of pairHandoffs(progress.mail())) {
        if (progress.isNews(key)) yield { ...handoff, firstHandIdsOf: firstHand?.of };
      }
      for (const [agent, signature] of changed) progress.note(agent, signature);
    }
    yield* folder.problems.filter((problem) => progress.isNews(problem));
  } finally {
    folder.close();
  }
}

async function* readTranscripts(pass: FolderPass): AsyncIterable<ReadResult> {
  const children = await pass.folder.children();
  const forgotten: Transcript[] = [];
  for (const transcript of pass.folder.transcripts) {
    const loaded = await load(pass, transcript);
    if (!loaded) continue;
    const conversation = conversationOf(loaded, []);
    if (conversation.actor) yield* readNewLines(pass, loaded, conversation, children);
    else forgotten.push(transcript);
  }
  yield* readForgotten(pass, forgotten, children);
}

/** Reads sub-agents whose session key is known only from the call that spawned them. Each round finds one more level. */
async function* readForgotten(
  pass: FolderPass,
  transcripts: Transcript[],
  children: SubagentFacts,
): AsyncIterable<ReadResult> {
  for (let waiting = transcripts, isLastRound = false; waiting.length > 0; ) {
    const spawns: Spawned[] = pass.progress.mail().flatMap((mail) => mail.spawned);
    const unknown: Transcript[] = [];
    for (const transcript of waiting) {
      const loaded = await load(pass, transcript);
      if (!loaded) continue;
      const conversation = conversationOf(loaded, spawns);
      if (conversation.actor || isLastRound) yield* readNewLines(pass, loaded, conversation, children);
      else unknown.push(transcript);
    }
    isLastRound = unknown.length === waiting.length;
    waiting = unknown;
  }
}

async function load(
  { folder, progress, follows, firstHand }: FolderPass,
  transcript: Transcript,
): Promise<LoadedTranscript | undefined> {
  const mark = progress.markOf(transcript);
  if (mark?.signature === transcript.signature && (!transcript.key || transcript.key === mark.key)) return undefined;
  const lines = await folder.attempt(transcript.place, transcript.lines);
  if (!lines) return undefined;
  const last = lines.at(-1);
  if (follows && last && 'problem' in last && last.unfinished) lines.pop();
  const place = { file: transcript.trajectory ?? transcript.place.file };
  const trajectory = await folder.attempt(place, () => readTrajectory(transcript.trajectory));
  const key = transcript.key ?? progress.keyOf(transcript);
  const settled = firstHand ? settledLines(lines, Date.now()) : lines;
  return { transcript: { ...transcript, key }, lines: settled, trajectory: trajectory ?? { runs: [] } };
}

function* readNewLines(
  { progress, firstHand }: FolderPass,
  loaded: LoadedTranscript,
  conversation: Conversation,
  children: SubagentFacts,
): Iterable<ReadResult> {
  const { transcript, lines } = loaded;
  const { results, mail } = readTranscript(loaded, conversation, children, firstHand);
  const mark = progress.markOf(transcript);
  const hasOnlyGrown = mark && mark.key === conversation.key && mark.lastEvent === idOf(lines[mark.lines - 1]);
  yield* results
    .slice(hasOnlyGrown ? mark.lines : 0)
    .filter((result) => 'problem' in result || result.records.length > 0);
  const { signature } = transcript;
  progress.advance(
    transcript,
    { signature, key: conversation.key, lines: lines.length, lastEvent: idOf(lines.at(-1)) },
    mail,
  );
}

function idOf(line: TranscriptLine | undefined): unknown {
  return line && 'event' in line ? line.event.id : undefined;
}

import { closeSync, existsSync, openSync, readdirSync, readSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { objectIn, parseOrNothing, proseIn, textIn } from '../../fields.js';

const HEAD_BYTES = 256 * 1024;

/** What ties a sub-agent's transcript to the call that started it. Newer releases note the call's id beside it. */
interface SubagentStart {
  readonly callId?: string;
  readonly task?: string;
}

/** The folder in which Claude Code keeps the transcripts of a session's sub-agents, if there is one. */
export function subagentFolderOf(file: string): string | undefined {
  const folder = join(file.replace(/\.jsonl$/, ''), 'subagents');
  return existsSync(folder) ? folder : undefined;
}

/**
 * Finds the sub-agent of a call whose result does not name it: one that is still at work, was interrupted, or was
 * started by another sub-agent.
 */
export class SubagentFiles {
  readonly #file: string;
  readonly #starts = new Map<string, SubagentStart>();

  constructor(file: string) {
    this.#file = file;
  }

  /** Nothing, unless exactly one fits. */
  startedBy(callId: string, task: string | undefined): string | undefined {
    this.#look();
    const fitting = [...this.#starts].filter(([, start]) =>
      start.callId ? start.callId === callId : task !== undefined && start.task === task,
    );
    return fitting.length === 1 ? fitting[0]?.[0] : undefined;
  }

  #look(): void {
    const beside = dirname(this.#file);
    const folder = basename(beside) === 'subagents' ? beside : subagentFolderOf(this.#file);
    if (!folder) return;
    for (const name of readdirSync(folder)) {
      const id = /^agent-(.+)\.jsonl$/.exec(name)?.[1];
      if (!id || this.#starts.has(id)) continue;
      const callId = textIn(objectIn(firstLineOf(join(folder, `agent-${id}.meta.json`))).toolUseId);
      const task = callId ? undefined : proseIn(objectIn(objectIn(firstLineOf(join(folder, name))).message).content);
      if (callId || task) this.#starts.set(id, { callId, task });
    }
  }
}

function firstLineOf(file: string): unknown {
  if (!existsSync(file)) return undefined;
  const descriptor = openSync(file, 'r');
  try {
    const head = Buffer.allocUnsafe(HEAD_BYTES);
    const text = new TextDecoder().decode(head.subarray(0, readSync(descriptor, head)));
    return parseOrNothing(text.split('\n', 1)[0] ?? '');
  } finally {
    closeSync(descriptor);
  }
}

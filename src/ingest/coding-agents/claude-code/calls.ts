import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../../../model/json.js';
import { objectIn, textIn, timeIn } from '../../fields.js';
import type { ImportRecord, SourceKey } from '../../record.js';
import { relativePathsIn } from '../../relative-paths.js';
import type { ModelAnswer } from '../answer.js';
import { callKey, DEFAULT_SUBAGENT, delegationKey, resumeKey, SPAWNING_TOOLS, sourceOf } from './keys.js';
import { shownOf, statusOf } from './results.js';
import type { SubagentFiles } from './subagents.js';

const REMEMBERED = 10_000;

interface OpenCall {
  readonly id: string;
  readonly key: SourceKey;
  readonly at?: number;
  readonly actor?: string;
  /** What it asks of a sub-agent, until that sub-agent is found. */
  spawn?: { readonly agent: string; readonly task?: string };
  /** What it says to a sub-agent that already exists. */
  readonly message?: { readonly to?: string; readonly text: unknown };
}

/** The tool calls of one transcript, and the sub-agents that they started. */
export class ClaudeCodeCalls {
  readonly #files: SubagentFiles;
  /** By call id, oldest first. */
  readonly #open = new Map<string, OpenCall[]>();
  /** Ended calls, by their own id and by that of the background task which they started. */
  readonly #ended = new LRUCache<string, SourceKey>({ maxSize: REMEMBERED, sizeCalculation: () => 1 });
  /** The type of each sub-agent, by its id. */
  readonly #agents = new Map<string, string>();
  readonly #resumed = new Set<string>();

  constructor(files: SubagentFiles) {
    this.#files = files;
  }

  get isAnyOpen(): boolean {
    return this.#open.size > 0;
  }

  /** The call that started a background task. */
  find(id: string | undefined): SourceKey | undefined {
    return id === undefined ? undefined : this.#ended.get(id);
  }

  begin(block: JsonObject, line: JsonObject, answer: ModelAnswer): ImportRecord {
    const [id, tool, input] = [textIn(block.id) ?? '', textIn(block.name) ?? 'unknown', objectIn(block.input)];
    const waiting = this.#open.get(id) ?? [];
    const first = callKey(String(line.uuid), id);
    const twins = waiting.filter((other) => other.key[1] === first[1]).length;
    const key: SourceKey = twins > 0 ? [...first, `${twins}`] : first;
    const [at, { parent, actor }] = [timeIn(line.timestamp), answer.turn];
    this.#open.set(id, [...waiting, { id, key, at, actor, ...errandOf(tool, input) }]);
    answer.tools.push(tool);
    const folder = relativePathsIn(input).length > 0 ? textIn(line.cwd) : undefined;
    const source = id ? { ...sourceOf(id), folder } : undefined;
    const links = { key, parent, causes: [answer.decisionKey], at, actor, source };
    return { ...links, kind: 'action', tool, callId: textIn(id), payloads: { arguments: block.input } };
  }

  /** `promptId` is that of the request in hand. */
  end(block: JsonObject, line: JsonObject, promptId: string | undefined): ImportRecord[] {
    const id = textIn(block.tool_use_id) ?? '';
    const call = this.#take(id);
    if (!call && this.#ended.has(id)) return [];
    const parent = call?.key ?? callKey(String(line.sourceToolAssistantUUID ?? line.parentUuid), id);
    const [status, details] = [statusOf(block, line), objectIn(line.toolUseResult)];
    const links = { key: [...parent, 'outcome'], parent, at: timeIn(line.timestamp) } as const;
    const outcome: ImportRecord = { ...links, kind: 'outcome', status, payloads: { result: shownOf(block) } };
    for (const name of [id, details.agentId, details.backgroundTaskId, details.taskId]) {
      if (typeof name === 'string') this.#ended.set(name, parent);
    }
    if (!call) return [outcome];
    const agentId = textIn(details.agentId);
    // A skill may run in a sub-agent of its own.
    if (details.status === 'forked') call.spawn ??= { agent: DEFAULT_SUBAGENT };
    const resumed = status === 'ok' ? (textIn(details.resumedAgentId) ?? call.message?.to) : undefined;
    const found = call.spawn && (agentId ?? (status === 'denied' ? undefined : this.#childOf(call)));
    return [...this.#delegate(call, found), ...this.#resume(call, resumed, promptId), outcome];
  }

  /** The delegations of the sub-agents that are still at work. */
  flush(): ImportRecord[] {
    return [...this.#open.values()].flat().flatMap((call) => this.#delegate(call, this.#childOf(call)));
  }

  /** The oldest releases write a sub-agent's lines among its parent's, with only the task to say whose they are. */
  adopt(task: string, agentId: string): ImportRecord[] {
    const call = [...this.#open.values()].flat().find(({ spawn }) => spawn?.task === task);
    return call ? this.#delegate(call, agentId) : [];
  }

  /** The turn is over, and its calls that have no result must not take that of a later call with the same id. */
  abandon(): ImportRecord[] {
    const delegations = this.flush();
    this.#open.clear();
    return delegations;
  }

  #take(id: string): OpenCall | undefined {
    const waiting = this.#open.get(id);
    if (waiting?.length === 1) this.#open.delete(id);
    return waiting?.shift();
  }

  #childOf({ id, spawn }: OpenCall): string | undefined {
    return spawn && this.#files.startedBy(id, spawn.task);
  }

  #delegate(call: OpenCall, agentId: string | undefined): ImportRecord[] {
    const { spawn, key: parent, at, actor } = call;
    if (!spawn || !agentId || this.#agents.has(agentId)) return [];
    call.spawn = undefined;
    this.#agents.set(agentId, spawn.agent);
    const links = { key: delegationKey(agentId), parent, at, actor, source: sourceOf(agentId), hookedAs: agentId };
    return [{ ...links, kind: 'delegation', agent: spawn.agent, payloads: { task: spawn.task } }];
  }

  #resume(call: OpenCall, agentId: string | undefined, promptId: string | undefined): ImportRecord[] {
    if (!agentId || !promptId || this.#resumed.has(agentId + promptId)) return [];
    this.#resumed.add(agentId + promptId);
    const links = { key: resumeKey(agentId, promptId), parent: call.key, at: call.at, actor: call.actor };
    return [{ ...links, kind: 'handoff', agent: this.#agents.get(agentId), payloads: { content: call.message?.text } }];
  }
}

function errandOf(tool: string, input: JsonObject): Pick<OpenCall, 'spawn' | 'message'> {
  if (tool === 'SendMessage') return { message: { text: input.message } };
  if (!SPAWNING_TOOLS.has(tool)) return {};
  const to = textIn(input.resume);
  if (to) return { message: { to, text: input.prompt } };
  return { spawn: { agent: textIn(input.subagent_type) ?? DEFAULT_SUBAGENT, task: textIn(input.prompt) } };
}

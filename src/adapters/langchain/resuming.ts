import { LRUCache } from 'lru-cache';
import type { PendingAnswer } from '../../client/waiting.js';
import { newId } from '../../model/ids.js';
import { orRefuse } from '../framework/refusal.js';
import { stableId } from '../framework/scopes.js';
import type { ToolCall, ToolGate } from '../framework/tool-gate.js';
import type { Config } from './host.js';

interface NodeCall {
  readonly call: ToolCall;
  readonly config: Config;
  /** Gives the committer's result the form that the tool's own has. */
  readonly asResult: (content: unknown) => unknown;
}

/** By start of a task: how often it has made each call. */
const counts = new WeakMap<object, Map<string, number>>();

/** The tools that started in this process, for a task that is resumed in it. */
const started = new LRUCache<string, Promise<unknown>>({ max: 1000 });

/**
 * A node that was interrupted runs again from its start. Each of its calls then finds its earlier action: one that was
 * held is admitted on its approval, and one that ran gives its result again. Only one that threw is made anew.
 */
export async function runOnce(
  gate: ToolGate,
  { call, config, asResult }: NodeCall,
  code: (args: unknown) => Promise<unknown>,
): Promise<unknown> {
  const run = async (more: Partial<ToolCall>, onStart?: (result: Promise<unknown>) => void): Promise<unknown> => {
    let isOwn = false;
    const result = await gate.run({ ...call, ...more }, (args) => {
      isOwn = true;
      const running = code(args);
      onStart?.(running);
      return running;
    });
    return isOwn ? result : asResult(result);
  };
  const { interrupt, configurable = {} } = config;
  const { checkpoint_ns: task, __pregel_checkpointer: checkpointer, __pregel_scratchpad: start } = configurable;
  if (!interrupt || !checkpointer || !start) return run({ occasion: newId() });

  const same = await orRefuse(async () => stableId(await gate.scope(), task, call.tool, call.arguments, call.callId));
  for (;;) {
    const occasion = `${same} ${count(start, same)}`;
    const earlier = started.get(occasion);
    if (!earlier)
      return run({ occasion, pause: (held) => pause(interrupt, call, held) }, (result) =>
        started.set(occasion, result),
      );
    const [ended] = await Promise.allSettled([earlier]);
    if (ended.status === 'fulfilled') return ended.value;
    // A delegate that threw may only have been interrupted, and must keep its grant.
    if (gate.delegateFor(call.tool)) return run({ occasion }, (result) => started.set(occasion, result));
  }
}

function count(start: object, call: string): number {
  const made = counts.get(start) ?? new Map<string, number>();
  const before = made.get(call) ?? 0;
  counts.set(start, made.set(call, before + 1));
  return before;
}

/** `interrupt` returns once for each value that the graph was resumed with. None of them is an approval. */
function pause(interrupt: (value: unknown) => unknown, call: ToolCall, { id, message }: PendingAnswer): never {
  for (;;) interrupt({ custody: { id, message, tool: call.tool, arguments: call.arguments } });
}

// A task that was interrupted runs again from its start. Each of its calls has an id that is derived from the task, and
// so finds its earlier action, in any process:
//
// - One that was held is admitted on its approval.
// - One that returned gives its result, and does not run again.
// - One whose own tool called `interrupt()` goes on, as the same action.
// - One that threw is made anew, as the next occasion of the same call, unless its effect is unknown.
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { PendingAnswer } from '../../client/waiting.js';
import { newId } from '../../model/ids.js';
import { orRefuse } from '../framework/refusal.js';
import { stableId } from '../framework/scopes.js';
import type { Rerun, ToolCall, ToolGate } from '../framework/tool-gate.js';
import type { Config, Scratchpad } from './host.js';
import { restored, wasReturned } from './results.js';

/** By start of a task: how often it has made each call. */
const counts = new WeakMap<Scratchpad, Map<string, number>>();

/** The calls that were made in this process. They give the tool's own value, where the ledger has only its JSON. */
const made = new LRUCache<string, Promise<unknown>>({ max: 1000 });

const THREW_BEFORE = Symbol('threw before');

export async function runOnce(
  gate: ToolGate,
  call: ToolCall,
  { configurable = {} }: Config,
  code: (args: unknown) => Promise<unknown>,
): Promise<unknown> {
  const { checkpoint_ns: task, __pregel_checkpointer: checkpointer, __pregel_scratchpad: start } = configurable;
  if (!checkpointer || !start) return gate.run({ ...call, occasion: newId() }, code);

  const rerun: Rerun = {
    isPause,
    // A value that came with this resumption is no answer to a later `interrupt()`.
    onResumed: () => start.consumeNullResume(),
    restore: ({ hasFailed, result }) => (hasFailed && !wasReturned(result) ? THREW_BEFORE : restored(result)),
  };
  const same = await orRefuse(async () => stableId(await gate.scope(), task, call.tool, call.arguments, call.callId));
  for (;;) {
    const occasion = `${same} ${count(start, same)}`;
    const run = () => gate.run({ ...call, occasion, rerun, pause: (held) => pause(call, held) }, code);
    // Only the ledger knows what a throw has left behind.
    const running = made.get(occasion)?.catch(run) ?? run();
    made.set(occasion, running);
    const result = await running;
    if (result !== THREW_BEFORE) return result;
  }
}

function count(start: Scratchpad, call: string): number {
  const ofStart = counts.get(start) ?? new Map<string, number>();
  const before = ofStart.get(call) ?? 0;
  counts.set(start, ofStart.set(call, before + 1));
  return before;
}

/** LangGraph knows its errors by name, so that they pass between copies of the package. */
function isPause(thrown: unknown): boolean {
  return thrown instanceof Error && ['GraphInterrupt', 'NodeInterrupt'].includes(thrown.name);
}

/** `interrupt()` would take up a place among the task's own, and only for as long as the call is held. */
function pause(call: ToolCall, { id, message }: PendingAnswer): never {
  const value = { custody: { id, message, tool: call.tool, arguments: call.arguments } };
  throw Object.assign(new Error(`Custody holds this call as action ${id}.`), {
    name: 'GraphInterrupt',
    is_bubble_up: true,
    interrupts: [{ id: hash('sha256', id).slice(0, 32), value }],
  });
}

import type { ToolOutcome } from '../../client/gated-call.js';
import { objectIn } from '../../ingest/fields.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { type Message, paramsOf } from './messages.js';
import { outcomeOfAnswer } from './results.js';
import type { RunningCall } from './running-call.js';
import { unmarked } from './wire.js';

/** The calls that returned a task. Each stays pending until the client is told how its task ended. */
export class Tasks {
  readonly #calls = new Map<unknown, RunningCall>();

  /** Whether the answer to a call is a task, in which case it is followed from now on. */
  adopt(call: RunningCall, request: Message, answer: Message): boolean {
    const result = objectIn(answer.result);
    const asked = paramsOf(request).task === undefined ? {} : objectIn(result.task);
    const { taskId } = result.resultType === 'task' ? result : asked;
    if (typeof taskId !== 'string' || this.#calls.has(taskId)) return false;
    this.#calls.set(taskId, call);
    return true;
  }

  callOf(taskId: unknown): RunningCall | undefined {
    return this.#calls.get(taskId);
  }

  /** Reports the outcome of the task that this exchange shows to have ended, if there is one. */
  async observe(request: Message, answer: Message): Promise<void> {
    const { taskId } = paramsOf(request);
    const call = this.#calls.get(taskId);
    if (call) call.asked = { ...call.asked, ...objectIn(objectIn(answer.result).inputRequests) };
    const outcome = call && outcomeIn(request, answer);
    if (!outcome) return;
    this.#calls.delete(taskId);
    await call.report(outcome);
  }

  async abandon(): Promise<void> {
    const result = 'The connection ended before the result of its task was fetched.';
    await Promise.all([...this.#calls.values()].map((call) => call.report({ status: 'unknown', result })));
  }
}

function outcomeIn({ method }: Message, answer: Message): ToolOutcome | undefined {
  // An error here may be about the fetching, such as a task that has lapsed, and not about the call.
  if (method === 'tasks/result') return { ...outcomeOfAnswer(answer), ...(answer.error ? { status: 'unknown' } : {}) };
  return method === 'tasks/get' || method === 'tasks/cancel' ? outcomeOfTask(objectIn(answer.result)) : undefined;
}

function outcomeOfTask(task: JsonObject): ToolOutcome | undefined {
  if (task.status === 'failed') return { status: 'error', result: unmarked(task) };
  if (task.status === 'cancelled') return { status: 'unknown', result: unmarked(task) };
  return task.status === 'completed' && isObject(task.result) ? outcomeOfAnswer({ result: task.result }) : undefined;
}

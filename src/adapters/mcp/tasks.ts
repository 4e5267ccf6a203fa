import type { Ended } from '../../client/outcome.js';
import type { Id } from '../../model/ids.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { fieldsOf, type Message, paramsOf } from './messages.js';
import { type Ending, endingOf } from './results.js';
import { unmarked } from './wire.js';

/** The calls that returned a task. Each stays pending until the client is told how its task ended. */
export class Tasks {
  readonly #actions = new Map<unknown, Id>();

  /** Whether the answer to a call is a task, in which case it is followed from now on. */
  adopt(action: Id, request: Message, answer: Message): boolean {
    const result = fieldsOf(answer.result);
    const asked = paramsOf(request).task === undefined ? {} : fieldsOf(result.task);
    const { taskId } = result.resultType === 'task' ? result : asked;
    if (typeof taskId !== 'string' || this.#actions.has(taskId)) return false;
    this.#actions.set(taskId, action);
    return true;
  }

  /** The action that this exchange shows to have ended, if there is one. */
  endedBy(request: Message, answer: Message): Ended | undefined {
    const { taskId } = paramsOf(request);
    const action = this.#actions.get(taskId);
    const ending = action === undefined ? undefined : endingIn(request, answer);
    if (action === undefined || !ending) return undefined;
    this.#actions.delete(taskId);
    return { action, ...ending };
  }

  unfinished(): Ended[] {
    const result = 'The connection ended before the result of its task was fetched.';
    return [...this.#actions.values()].map((action) => ({ action, status: 'unknown', result }));
  }
}

function endingIn({ method }: Message, answer: Message): Ending | undefined {
  // An error here may be about the fetching, such as a task that has lapsed, and not about the call.
  if (method === 'tasks/result') return { ...endingOf(answer), ...(answer.error ? { status: 'unknown' } : {}) };
  return method === 'tasks/get' || method === 'tasks/cancel' ? endingOfTask(fieldsOf(answer.result)) : undefined;
}

function endingOfTask(task: JsonObject): Ending | undefined {
  if (task.status === 'failed') return { status: 'error', result: unmarked(task) };
  if (task.status === 'cancelled') return { status: 'unknown', result: unmarked(task) };
  return task.status === 'completed' && isObject(task.result) ? endingOf({ result: task.result }) : undefined;
}

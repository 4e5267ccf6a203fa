// The SDK hands a tool's error to its `errorFunction`, and gives that function's answer as if the tool had returned it.
// Both are out of reach once `tool()` has made the tool, so the error is read from the promise that runs the tool's code.
import { promiseHooks } from 'node:v8';
import type { PreparedInput } from './host.js';

export interface Throw {
  readonly error: unknown;
  /** What the SDK made of it: the answer of the tool's `errorFunction`, or a rejection. */
  readonly answer: Promise<unknown>;
}

/** Gives the tool's result, or tells `onThrow` and throws what the tool's own code threw. */
export async function invokeUncaught(
  invoke: (input: PreparedInput) => Promise<unknown>,
  input: PreparedInput,
  onThrow: (thrown: Throw) => void,
): Promise<unknown> {
  const errors: unknown[] = [];
  let latest: Promise<unknown> | undefined;
  const stopWatching = promiseHooks.onInit((promise) => {
    latest = promise;
  });
  const watched = {
    ...input,
    // The async function that awaits the tool's code reads this before anything else, so the latest promise is its own.
    get result() {
      stopWatching();
      latest?.catch((error) => errors.push(error));
      latest = undefined;
      return input.result;
    },
  };
  let answer: Promise<unknown>;
  try {
    answer = invoke(watched);
  } finally {
    stopWatching();
  }
  await answer.catch(() => undefined);
  if (errors.length === 0) return answer;
  onThrow({ error: errors[0], answer });
  throw errors[0];
}

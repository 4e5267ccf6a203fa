import { setTimeout as sleep } from 'node:timers/promises';
import { redact } from '../../ledger/redact.js';
import { messageOf } from '../../model/errors.js';
import { isObject, type Json, type JsonObject, nearestJson } from '../../model/json.js';
import { runWorker } from '../../workflow/worker.js';
import type { ReplayContext, StepCode } from './code.js';
import type { RecordedCall, RecordedStep } from './recorded-run.js';
import { isSame } from './values.js';

/** How a step ended, or why that cannot be known. */
export type StepResult = { readonly output: Json } | { readonly error: string } | { readonly unknown: string };

export interface StepInputs {
  readonly input: Json;
  readonly replies: JsonObject;
}

/** For a step whose plan gives it none. */
const TIMEOUT_MS = 60_000;

/** Runs code in a step's place. Its tools are answered from `calls`, so nothing has an effect. */
export async function rerun(
  code: StepCode,
  step: RecordedStep,
  { input, replies }: StepInputs,
  calls: readonly RecordedCall[],
): Promise<StepResult> {
  const ended = new AbortController();
  const tools = new RecordedTools(calls);
  const context: ReplayContext = {
    call: (tool, args) => tools.answer(tool, args) as Promise<never>,
    decide: async () => {},
    needMore: () => tools.giveUp('it asks for the plan to be amended'),
    replies: structuredClone(replies),
    attempt: step.attempt,
    seed: step.seed ?? 0,
    signal: ended.signal,
  };
  const late = async (timeoutMs: number): Promise<never> => {
    await sleep(timeoutMs, undefined, { signal: ended.signal });
    return tools.giveUp(`it gave no output in ${timeoutMs} ms`);
  };
  const result = await Promise.race([outputOf(code, input, context), late(step.planned?.timeoutMs ?? TIMEOUT_MS)]).then(
    (output): StepResult => ({ output }),
    (error): StepResult => ({ error: messageOf(error) }),
  );
  ended.abort();
  // Code that caught the refusal and went on has made its output from something that never happened.
  return tools.unanswered === undefined ? result : { unknown: tools.unanswered };
}

/** The record holds no credentials, so what is compared with it must hold none. */
async function outputOf(code: StepCode, input: Json, context: ReplayContext): Promise<Json> {
  if (typeof code !== 'function') return redact(await runWorker(code, input, context));
  return redact(nearestJson((await code(structuredClone(input), context)) ?? null, 'output'));
}

/** Each recorded call answers once, and only the same tool with the same arguments. */
class RecordedTools {
  unanswered: string | undefined;
  readonly #unused: RecordedCall[];

  constructor(calls: readonly RecordedCall[]) {
    this.#unused = [...calls];
  }

  async answer(tool: string, args: unknown): Promise<unknown> {
    const asked = await redact(nearestJson(args ?? null, 'arguments'));
    const at = this.#unused.findIndex((call) => call.tool === tool && isSame(call.arguments, asked));
    const [call] = at < 0 ? [] : this.#unused.splice(at, 1);
    if (!call) return this.giveUp(`the record holds no answer to its call of "${tool}" with ${JSON.stringify(asked)}`);
    const { outcome, result, isErased } = call;
    if (isErased) return this.giveUp(`its call of "${tool}" was erased`);
    if (outcome === 'ok') return structuredClone(result);
    if (outcome === 'denied') throw new Error(`The call of "${tool}" was denied.`);
    if (outcome === 'error') throw new Error(String(isObject(result) ? result.message : result));
    return this.giveUp(`the outcome of its call of "${tool}" is ${outcome}`);
  }

  giveUp(reason: string): never {
    this.unanswered ??= reason;
    throw new Error(`This step cannot be replayed: ${reason}.`);
  }
}

import { AsyncLocalStorage } from 'node:async_hooks';
import { isDeepStrictEqual } from 'node:util';
import { mcpFailureIn, Refusal } from '../framework/refusal.js';
import type { ToolGate } from '../framework/tool-gate.js';

export type ValueOrFunction<Value> = Value | ((input: unknown, options: object) => Value | PromiseLike<Value>);

interface ExecuteOptions {
  readonly toolCallId: string;
  readonly abortSignal?: AbortSignal;
}

type Execute = (input: unknown, options: ExecuteOptions) => unknown;

export interface SdkTool {
  readonly execute?: Execute;
  readonly needsApproval?: ValueOrFunction<boolean>;
  /** Code mode. At each step the SDK runs what `bind` gives, in this tool's place. */
  readonly experimental_toolCaller?: { readonly bind?: (tools: Tools) => SdkTool };
  /** At each step the SDK gives a `toolSearch()` an `execute` of its own, which calls `[SEARCH]` if there is one. */
  readonly [IS_SEARCH]?: boolean;
  readonly [SEARCH]?: unknown;
}

export type Tools = Record<string, SdkTool>;

const IS_SEARCH: unique symbol = Symbol.for('vercel.ai.toolSearch');
const SEARCH: unique symbol = Symbol.for('vercel.ai.toolSearch.search');

interface Execution {
  readonly name: string;
  readonly callId: string;
  readonly args: unknown;
  /** Whether the admission has been handed to a gated tool that this one wraps. */
  isHandedOn?: boolean;
}

/** The admitted call whose code is running. */
const execution = new AsyncLocalStorage<Execution>();

/** By each gated `execute`: its gate, and the tool that it runs. */
const originals = new WeakMap<Execute, { readonly gate: ToolGate; readonly tool: SdkTool }>();

export function gating(gate: ToolGate, tools: Tools): Tools {
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, gated(gate, name, tool)]));
}

/**
 * A call of this tool cannot be resumed, so one that is held waits where it is. The SDK resumes a call with the tool
 * unbound, and an agent that a tool runs has nobody to answer its approval request.
 */
export function cannotPause(tool: SdkTool): boolean {
  return execution.getStore() !== undefined || tool[IS_SEARCH] === true || !!tool.experimental_toolCaller?.bind;
}

/** A refusal is thrown, which the SDK gives to the model as the tool's error. */
export function gated(gate: ToolGate, name: string, given: SdkTool): SdkTool {
  const earlier = given.execute && originals.get(given.execute);
  if (earlier?.gate === gate) return given;
  const tool = earlier?.tool ?? given;
  const { experimental_toolCaller: caller } = tool;
  // A spread would drop what is not enumerable.
  const fields: PropertyDescriptorMap = Object.getOwnPropertyDescriptors(given) as never;
  if (tool.execute) {
    const value = throughGate(gate, name, tool.execute.bind(tool), isGenerator(tool.execute));
    originals.set(value, { gate, tool });
    fields.execute = { value, enumerable: true, writable: true, configurable: true };
  }
  if (caller?.bind) {
    const bind = (inner: Tools): SdkTool => gated(gate, name, caller.bind?.(gating(gate, inner)) as SdkTool);
    fields.experimental_toolCaller = { value: { ...caller, bind } };
  }
  if (tool[IS_SEARCH]) {
    fields[SEARCH] = { enumerable: true, get: () => (execution.getStore()?.name === name ? tool[SEARCH] : ungated) };
  }
  return Object.create(Object.getPrototypeOf(given), fields);
}

function ungated(): never {
  throw new Refusal('This search did not pass the gate, and was not run. Give `toolApproval` to govern().');
}

function throughGate(gate: ToolGate, name: string, execute: Execute, streams: boolean): Execute {
  const run = (input: unknown, options: ExecuteOptions, onPart?: (part: unknown) => void) => {
    const { toolCallId: callId, abortSignal: signal } = options;
    return gate.run({ tool: name, arguments: input, callId, signal, failureIn: mcpFailureIn }, (args) =>
      execution.run({ name, callId, args }, async () => lastOf(await execute(args, options), onPart)),
    );
  };
  return (input, options) => {
    // Something wrapped this tool after `govern`, and the wrapper has been admitted for this very call.
    const outer = execution.getStore();
    const isSameCall = outer?.name === name && outer.callId === options.toolCallId;
    if (isSameCall && !outer.isHandedOn && isDeepStrictEqual(outer.args, input)) {
      outer.isHandedOn = true;
      return execute(input, options);
    }
    return streams ? parts((onPart) => run(input, options, onPart)) : run(input, options);
  };
}

function isGenerator(execute: Execute): boolean {
  return Object.prototype.toString.call(execute) === '[object AsyncGeneratorFunction]';
}

/** The result of a tool that streams is its last part. */
async function lastOf(output: unknown, onPart?: (part: unknown) => void): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(output))) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>) onPart?.(last);
  return last;
}

function parts(run: (onPart: (part: unknown) => void) => Promise<unknown>): AsyncIterable<unknown> {
  return new ReadableStream({
    start(controller) {
      let isEmpty = true;
      const give = (part: unknown): void => {
        isEmpty = false;
        controller.enqueue(part);
      };
      run(give)
        .then((result) => {
          if (isEmpty) give(result);
          controller.close();
        })
        .catch((error) => controller.error(error));
    },
  });
}

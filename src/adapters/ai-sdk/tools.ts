import { AsyncLocalStorage } from 'node:async_hooks';
import type { ToolGate } from '../framework/tool-gate.js';

type ApprovalStatus = undefined | string | { readonly type: string; readonly reason?: string };
type ValueOrFunction<Value> = Value | ((input: unknown, options: object) => Value | PromiseLike<Value>);

interface ExecuteOptions {
  readonly toolCallId: string;
  readonly abortSignal?: AbortSignal;
}

interface SdkTool {
  execute?(input: unknown, options: ExecuteOptions): unknown;
  readonly needsApproval?: ValueOrFunction<boolean>;
}

interface ApprovalQuestion {
  readonly toolCall: { readonly toolName: string; readonly toolCallId: string; readonly input: unknown };
  readonly toolsContext?: Readonly<Record<string, unknown>>;
  readonly runtimeContext: unknown;
  readonly messages: unknown;
}

export type Tools = Readonly<Record<string, SdkTool>>;
export type Approval =
  | undefined
  | ((question: ApprovalQuestion) => ApprovalStatus | PromiseLike<ApprovalStatus>)
  | Readonly<Record<string, ValueOrFunction<ApprovalStatus>>>;

/** An agent that a tool runs has nobody to answer its approval request, so its held calls wait where they are. */
const withinTool = new AsyncLocalStorage<true>();

/** A refusal is thrown, which the SDK gives to the model as the tool's error. */
export function gating(gate: ToolGate, tools: Tools): Tools {
  const gated = (name: string, tool: SdkTool, execute: NonNullable<SdkTool['execute']>): SdkTool => {
    const run = (input: unknown, options: ExecuteOptions, onPart?: (part: unknown) => void) => {
      const call = { tool: name, arguments: input, callId: options.toolCallId, signal: options.abortSignal };
      return gate.run(call, (args) =>
        withinTool.run(true, async () => lastOf(await execute.call(tool, args, options), onPart)),
      );
    };
    const streams = Object.prototype.toString.call(execute) === '[object AsyncGeneratorFunction]';
    return {
      ...tool,
      execute: (input, options) => (streams ? parts((onPart) => run(input, options, onPart)) : run(input, options)),
    };
  };
  return Object.fromEntries(
    Object.entries(tools).map(([name, tool]) => [name, tool.execute ? gated(name, tool, tool.execute) : tool]),
  );
}

/** The application's own approval comes first, so that a call which it stops is never admitted. */
export function approving(gate: ToolGate, tools: Tools, own: Approval): Approval {
  return async (question: ApprovalQuestion) => {
    const { toolName, toolCallId, input } = question.toolCall;
    const tool = ownValue(tools, toolName);
    const status = await ownStatus(own, tool, question);
    const type = typeof status === 'object' ? status.type : status;
    if (!tool?.execute || withinTool.getStore() || type === 'denied' || type === 'user-approval') return status;
    const held = await gate.held({ tool: toolName, arguments: input, callId: toolCallId });
    return held
      ? { type: 'user-approval', reason: `Custody holds this call as action ${held.id}. ${held.message}` }
      : status;
  };
}

/** What the SDK would have concluded. Once it is given a function, it consults nothing else. */
async function ownStatus(
  own: Approval,
  tool: SdkTool | undefined,
  question: ApprovalQuestion,
): Promise<ApprovalStatus> {
  if (typeof own === 'function') return own(question);
  const { toolCall, messages, runtimeContext, toolsContext } = question;
  const { toolName, toolCallId, input } = toolCall;
  const context = ownValue(toolsContext, toolName);
  const rule = ownValue(own, toolName);
  if (typeof rule === 'function') return rule(input, { toolCallId, messages, runtimeContext, toolContext: context });
  if (rule) return rule;
  const needs = tool?.needsApproval;
  return (typeof needs === 'function' ? await needs(input, { toolCallId, messages, context }) : needs)
    ? 'user-approval'
    : undefined;
}

function ownValue<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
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

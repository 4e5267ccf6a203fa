import type { ToolGate } from '../framework/tool-gate.js';
import { cannotPause, gated, type SdkTool, type Tools, type ValueOrFunction } from './tools.js';

type ApprovalStatus = undefined | string | { readonly type: string; readonly reason?: string };

interface ApprovalQuestion {
  readonly toolCall: { readonly toolName: string; readonly toolCallId: string; readonly input: unknown };
  /** The very set from which the SDK will take the tool. */
  readonly tools?: Tools;
  readonly toolsContext?: Readonly<Record<string, unknown>>;
  readonly runtimeContext: unknown;
  readonly messages: unknown;
}

export type Approval =
  | undefined
  | ((question: ApprovalQuestion) => ApprovalStatus | PromiseLike<ApprovalStatus>)
  | Readonly<Record<string, ValueOrFunction<ApprovalStatus>>>;

/** The application's own approval comes first, so that a call which it stops is never admitted. */
export function approving(gate: ToolGate, given: Tools, own: Approval): Approval {
  return async (question: ApprovalQuestion) => {
    const { tools = {}, toolCall } = question;
    const { toolName, toolCallId, input } = toolCall;
    const [governed, live] = [ownValue(given, toolName), ownValue(tools, toolName)];
    const status = await ownStatus(own, live, question);
    const type = typeof status === 'object' ? status.type : status;
    if (!governed || !live?.execute || type === 'denied') return status;
    // The SDK or the application may have put other code under this name since `govern` saw it.
    const tool = gated(gate, toolName, live);
    if (tool !== live) tools[toolName] = tool;
    if (type === 'user-approval' || cannotPause(governed)) return status;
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

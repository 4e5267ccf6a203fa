import { getFunctionToolDisplayName } from '@openai/agents-core/utils';
import { prepareFunctionToolInput, setFunctionToolPreparedInput } from '@openai/agents-core/utils/internal';
import { LRUCache } from 'lru-cache';
import { CustodyError, messageOf } from '../../model/errors.js';
import { Refusal } from '../framework/refusal.js';
import type { ToolCall, ToolGate } from '../framework/tool-gate.js';
import type { Details, FunctionTool, Guardrail, PreparedInput, Tool } from './host.js';
import { type McpCall, mcpCall } from './mcp-failures.js';
import type { RefusedCalls } from './refused.js';
import { invokeUncaught, type Throw } from './throws.js';

/** A wait ends at this share of the tool's timeout, so that the model hears from Custody and not from the timer. */
const SHARE_OF_TIMEOUT = 0.8;

/** By default, the SDK gives the model this in place of a tool's error. */
const FAILURE = 'An error occurred while running the tool.';
/** It goes on with this, which a model must not read beside an outcome that is unknown. */
const RETRY = 'Please try again.';

/** Gives one gated copy of each tool, for one agent. */
export function gating(gate: ToolGate, refused: RefusedCalls): (tools: readonly Tool[]) => Tool[] {
  const copies = new WeakMap<Tool, Tool>();
  const copyOf = (tool: Tool): Tool => {
    if (tool.type === 'hosted_tool' && tool.providerData?.execution !== 'client') return tool;
    if (tool.type !== 'function') {
      throw new CustodyError(
        'invalid-input',
        `Custody cannot gate "${tool.name}", which is of type ${tool.type}. Make it a function tool.`,
      );
    }
    const copy = copies.get(tool) ?? gated(gate, refused, tool as FunctionTool);
    copies.set(tool, copy);
    return copy;
  };
  return (tools) => {
    refuseSharedNames(tools);
    return tools.map(copyOf);
  };
}

/** With its namespace, as in `bank.update`. */
function nameOf(tool: Tool): string {
  return getFunctionToolDisplayName(tool) ?? tool.name;
}

/** The contract's terms for one of them would let the other run. */
function refuseSharedNames(tools: readonly Tool[]): void {
  const names = new Set<string>();
  for (const tool of new Set(tools.filter(({ type }) => type === 'function'))) {
    const name = nameOf(tool);
    if (names.has(name)) {
      throw new CustodyError('invalid-input', `Two tools would both be "${name}" at the gate. Give each its own name.`);
    }
    names.add(name);
  }
}

function gated(gate: ToolGate, refused: RefusedCalls, tool: FunctionTool): FunctionTool {
  // A schema's default may differ each time, so a call is parsed once: from the question of approval until it runs.
  const parsed = new LRUCache<string, PreparedInput>({ max: 1000 });
  const parse = (callId: string | undefined, json: string): PreparedInput | undefined => {
    const key = `${callId} ${json}`;
    const prepared = parsed.get(key) ?? prepareFunctionToolInput(tool, json);
    parsed.set(key, prepared);
    return prepared;
  };
  const callOf = (callId: string | undefined, args: unknown): ToolCall => ({
    tool: nameOf(tool),
    arguments: args,
    callId,
  });

  async function needsApproval(context: unknown, input: unknown, callId?: string): Promise<boolean> {
    const result = parse(callId, JSON.stringify(input))?.result;
    if (!result?.success) return false;
    if (await tool.needsApproval(context, result.value, callId)) return true;
    if (!(await gate.held(callOf(callId, result.value)))) return false;
    refused.invoked.delete(callId ?? '');
    refused.held.set(callId ?? '', { name: nameOf(tool), arguments: JSON.stringify(input) });
    return true;
  }

  refused.withdrawers.set(nameOf(tool), async (callId, input) => {
    let json: string;
    try {
      json = respelled(input);
    } catch {
      // What is not JSON was never proposed.
      return;
    }
    const result = parse(callId, json)?.result;
    if (result?.success) await gate.withdraw(callOf(callId, result.value));
  });

  async function invoke(context: unknown, input: string, details: Details = {}): Promise<unknown> {
    const callId = details.toolCall?.callId;
    refused.invoked.set(callId ?? '', true);
    const json = respelled(input);
    const prepared = parse(callId, json);
    parsed.delete(`${callId} ${json}`);
    const invokeWith = (fixed: PreparedInput): Promise<unknown> => {
      setFunctionToolPreparedInput(details, fixed);
      return tool.invoke(context, fixed.input, details);
    };
    let thrown: Throw | undefined;
    try {
      if (!prepared)
        throw new Refusal(
          `Custody cannot see how "${tool.name}" parses its input, so nothing was run. It must be made by tool(), imported as an ES module.`,
        );
      if (!prepared.result.success) return await invokeWith(prepared);
      const ofServer: McpCall = {};
      const call = {
        ...callOf(callId, prepared.result.value),
        signal: details.signal,
        waitMs: tool.timeoutMs && tool.timeoutMs * SHARE_OF_TIMEOUT,
        failureIn: (result: unknown) =>
          typeof result === 'string' && result.startsWith(FAILURE) ? result : ofServer.failure,
        wordsFor: async (error: unknown) => (thrown ? thrown.answer.then(asText, messageOf) : messageOf(error)),
      };
      return await gate.run(call, (value) =>
        mcpCall.run(ofServer, () =>
          invokeUncaught(invokeWith, { ...prepared, result: { success: true, value } }, (caught) => {
            thrown = caught;
          }),
        ),
      );
    } catch (error) {
      if (thrown && error === thrown.error) return thrown.answer;
      if (error instanceof Refusal && !tool.outputSchema) return error.message.replace(`${FAILURE} ${RETRY}`, FAILURE);
      // Words would not fit the schema, which is how the SDK treats its own refusals too.
      if (error instanceof Refusal && tool.errorFunction) return tool.errorFunction(context, error, details);
      throw error;
    }
  }

  /** The SDK runs these after it has asked about approval, by when the call may have been admitted. */
  const watched = (guardrail: Guardrail): Guardrail => ({
    ...guardrail,
    async run(data) {
      let isAllowed = false;
      try {
        const output = await guardrail.run(data);
        isAllowed = (output.behavior?.type ?? 'allow') === 'allow';
        return output;
      } finally {
        const { callId, arguments: input } = data.toolCall;
        const result = isAllowed ? undefined : parse(callId, respelled(input))?.result;
        if (result?.success) await gate.abandon(callOf(callId, result.value), 'A guardrail stopped it.');
      }
    },
  });

  return { ...tool, needsApproval, invoke, inputGuardrails: tool.inputGuardrails?.map(watched) };
}

function asText(answer: unknown): string {
  return typeof answer === 'string' ? answer : JSON.stringify(answer);
}

/** As `needsApproval` spells it, which is given the input after `JSON.parse`. The SDK has refused any that is not JSON. */
function respelled(input: string): string {
  return JSON.stringify(JSON.parse(input));
}

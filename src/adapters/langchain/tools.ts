import { CustodyError } from '../../model/errors.js';
import { Refusal } from '../framework/refusal.js';
import type { ToolCall, ToolGate } from '../framework/tool-gate.js';
import type { Config, Tool, ToolRun } from './host.js';
import { failureIn, recorded } from './results.js';
import { runOnce } from './resuming.js';

/** What each gated tool stands for, so that gating one again does not judge its calls twice. */
const originals = new WeakMap<object, Tool>();

export function gated(gate: ToolGate, given: object): object {
  const tool = originals.get(given) ?? (given as Tool);
  // A provider's own tool is only a description.
  if (typeof tool.invoke !== 'function') return tool;
  if (typeof tool._call !== 'function') {
    throw new CustodyError(
      'invalid-input',
      `Custody cannot see how "${tool.name}" parses its input. Make it with tool().`,
    );
  }
  const asResult = (content: unknown): unknown =>
    tool.responseFormat === 'content_and_artifact' ? [content, undefined] : content;

  async function throughGate(input: unknown, run: ToolRun | undefined, config: Config): Promise<unknown> {
    const call: ToolCall = {
      tool: tool.name,
      arguments: input,
      callId: config.toolCall?.id,
      signal: config.signal,
      isInterrupt,
      failureIn,
      recorded,
      fromCommitter: asResult,
    };
    return runOnce(gate, call, config, async (args) => drain(await tool._call(args, run, config), run));
  }

  async function call(input: unknown, ...rest: unknown[]): Promise<unknown> {
    let isRefused = false;
    const _call: Tool['_call'] = (parsed, run, config) =>
      throughGate(parsed, run, config).catch((error: unknown) => {
        // With no call id it was not a model that asked, and code would take words for a result.
        if (!(error instanceof Refusal) || config.toolCall?.id === undefined) throw error;
        isRefused = true;
        return asResult(error.message);
      });
    const message = await tool.call.call(overriding(tool, { _call }), input, ...rest);
    return isRefused ? Object.assign(message as object, { status: 'error' }) : message;
  }

  const copy = overriding(tool, { call, _call: throughGate });
  originals.set(copy, tool);
  return copy;
}

/** LangGraph marks the errors by which it pauses a graph or jumps to a parent. */
function isInterrupt(thrown: unknown): boolean {
  return (thrown as { is_bubble_up?: unknown } | undefined)?.is_bubble_up === true;
}

function overriding(tool: Tool, methods: Partial<Tool>): Tool {
  return Object.assign(Object.create(tool), methods);
}

/** A generator does its work as it is read, and that must happen within its action. */
async function drain(output: unknown, run: ToolRun | undefined): Promise<unknown> {
  if (Object.prototype.toString.call(output) !== '[object AsyncGenerator]') return output;
  for (;;) {
    const { done, value } = await (output as AsyncGenerator).next();
    if (done) return value;
    await run?.handleToolEvent(value);
  }
}

import type { ToolOutcome } from '../../client/gated-call.js';
import { objectIn } from '../../ingest/fields.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { CODES, failure, type Message, paramsOf } from './messages.js';
import { unmarked } from './wire.js';

/** In a failed result's `_meta` or an error's `data`, a server's word that the call changed nothing. */
const NO_EFFECT = 'agent-custody/no-effect';

/** The proxy's own refusal. A tool call gets it as a result, which is what a model is shown. */
export function refusal(request: Message, text: string): Message {
  // A client that asked for a task can read only a task or an error.
  const isToolCall = request.method === 'tools/call' && paramsOf(request).task === undefined;
  return isToolCall
    ? toolResult(request, { content: [{ type: 'text', text }], isError: true })
    : failure(request.id, CODES.internalError, text);
}

/** Marks the proxy's own error about a request that the server never took. */
export function withNoEffect(answer: Message): Message {
  return { ...answer, error: { ...objectIn(answer.error), data: { [NO_EFFECT]: true } } };
}

/** Protocol 2026-07-28 requires `resultType`, and earlier ones ignore it. */
export function toolResult({ id }: Message, result: JsonObject): Message {
  return { jsonrpc: '2.0', id, result: { ...result, resultType: 'complete' } };
}

/** A call that came back with a question has not done its work, so it is never recorded as `ok`. */
export function outcomeOfAnswer({ result, error }: Message): ToolOutcome {
  if (error !== undefined && error !== null) {
    const { code, data } = objectIn(error);
    const noEffect = objectIn(data)[NO_EFFECT] === true || code === CODES.headerMismatch;
    return { status: 'error', noEffect, result: unmarked(error) };
  }
  if (!isObject(result)) return { status: 'unknown', result: unmarked(result ?? null) };
  const isQuestion = result.resultType === 'input_required';
  if (result.isError !== true && !isQuestion) return { status: 'ok', result: unmarked(result) };
  const noEffect = isQuestion || objectIn(result._meta)[NO_EFFECT] === true;
  return { status: 'error', noEffect, result: unmarked(result) };
}

/** Adds a warning to a call's answer, where the model will read it. */
export function withAdvice(answer: Message, text: string): Message {
  const { result, error } = answer;
  if (isObject(error)) return { ...answer, error: { ...error, message: `${error.message} ${text}` } };
  if (!isObject(result) || !Array.isArray(result.content)) return answer;
  return { ...answer, result: { ...result, content: [...result.content, { type: 'text', text }] } };
}

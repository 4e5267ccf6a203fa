import type { Body } from '../../model/entry.js';
import type { Json, JsonObject } from '../../model/json.js';
import { blocksIn, listIn, objectIn, parseOrNothing, proseIn } from '../fields.js';

/** What the model was shown: text, unless the tool returned more than that. */
export function shownOf({ content }: JsonObject): Json | undefined {
  return blocksIn(content, 'text').length === listIn(content).length ? proseIn(content) : content;
}

/** OpenClaw drops large details from a transcript. Its session tools give the same as text. */
export function detailsOf(result: JsonObject): JsonObject {
  return { ...objectIn(parseOrNothing(proseIn(result.content))), ...objectIn(result.details) };
}

export function statusOf({ details, isError }: JsonObject): Body<'outcome'>['status'] {
  const { status, openclawSyntheticMissingToolResult } = objectIn(details);
  if (openclawSyntheticMissingToolResult === true) return 'unknown';
  if (status === 'blocked' || status === 'forbidden') return 'denied';
  return isError === true || status === 'error' || status === 'failed' ? 'error' : 'ok';
}

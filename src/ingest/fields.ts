import { isObject, type JsonObject } from '../model/json.js';

// An agent's log changes shape from release to release, so a field of another type counts as absent.

export function objectIn(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function textIn(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function listIn(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function numberIn(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
}

export function timeIn(value: unknown): number | undefined {
  return numberIn(typeof value === 'string' ? Date.parse(value) : value);
}

export function parseOrNothing(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** The blocks of one type in a message's content. */
export function blocksIn(content: unknown, type: string): JsonObject[] {
  return listIn(content)
    .map(objectIn)
    .filter((block) => block.type === type);
}

/** The text of a message's content, or its `thinking`. */
export function proseIn(content: unknown, type: 'text' | 'thinking' = 'text'): string {
  if (typeof content === 'string') return type === 'text' ? content : '';
  return blocksIn(content, type)
    .flatMap((block) => textIn(block[type]) ?? [])
    .join('\n');
}

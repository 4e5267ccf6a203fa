import { messageOf } from '../model/errors.js';
import { isObject, type JsonObject } from '../model/json.js';
import { readTime } from './time.js';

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

/** Tools that pass a log on may write its numbers as text. */
export function numberIn(value: unknown): number | undefined {
  const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

/** Not with points, since 1.000 could be one or a thousand. */
const IN_THOUSANDS = /^\s*[1-9]\d{0,2}(?:[,_'\s]\d{3})+\s*$/;
const WITH_POINTS = /^\s*[1-9]\d{0,2}\.\d{3}\s*$/;

export function countIn(value: unknown): number | undefined {
  if (typeof value === 'string' && WITH_POINTS.test(value)) return undefined;
  const count = numberIn(typeof value === 'string' && IN_THOUSANDS.test(value) ? value.replace(/\D/g, '') : value);
  return count !== undefined && Number.isSafeInteger(count) && count >= 0 ? count : undefined;
}

/** The sum of some counts of tokens, if any is given. */
export function tokensIn(...counts: unknown[]): number | undefined {
  const given = counts.flatMap((count) => countIn(count) ?? []);
  return given.length > 0 ? given.reduce((sum, count) => sum + count) : undefined;
}

/** How a summary names a count of tokens such as "1.2k". The step is worth more than the count, and is kept without it. */
export function unreadCount(counts: readonly unknown[]): string | undefined {
  const unread = counts.find(
    (count) => typeof count === 'string' && /^\W*\d.{0,15}$/.test(count) && countIn(count) === undefined,
  );
  return unread === undefined ? undefined : `token count "${unread}"`;
}

/** Whole milliseconds. A line's own time is checked first, with `timeProblem`, so this does not throw. */
export function timeIn(value: unknown): number | undefined {
  try {
    const time = readTime(value, 'timestamp', 'ms');
    return time && Math.floor(time);
  } catch {
    return undefined;
  }
}

/** Why one of these timestamps cannot be read, if one cannot. */
export function timeProblem(...values: unknown[]): string | undefined {
  try {
    for (const value of values) readTime(value, 'timestamp', 'ms');
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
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

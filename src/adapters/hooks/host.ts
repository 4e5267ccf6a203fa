import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { parseOrNothing, textIn } from '../../ingest/fields.js';
import { CustodyError } from '../../model/errors.js';
import { isObject, type JsonObject } from '../../model/json.js';
import type { HookRequest } from '../../operations/hooks.js';

/** A coding agent that runs a command at each event of a session. */
export interface HookHost {
  /** What Custody is to do about the event, if anything. */
  requestFor(event: JsonObject): HookRequest | undefined;
}

export function required(event: JsonObject, field: string): string {
  const text = textIn(event[field]);
  if (text) return text;
  throw new CustodyError('invalid-input', `The host's event has no "${field}".`);
}

/** The whole JSON lines in the first or last `bytes` of a file. There are none if it cannot be read. */
export function linesAt(end: 'start' | 'end', file: string | undefined, bytes: number, holding = ''): JsonObject[] {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file ?? '', 'r');
    const { size } = fstatSync(descriptor);
    const part = Buffer.allocUnsafe(Math.min(size, bytes));
    const length = readSync(descriptor, part, 0, part.length, end === 'start' ? 0 : size - part.length);
    const lines = part.toString('utf8', 0, length).split('\n');
    return lines
      .filter((line) => line.includes(holding))
      .map(parseOrNothing)
      .filter(isObject);
  } catch {
    return [];
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

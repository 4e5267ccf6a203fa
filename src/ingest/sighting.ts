import type { Body } from '../model/entry.js';
import { canonicalJson, isObject, type Json } from '../model/json.js';

/** What one span, log event or model's output says of a tool call. Several may tell of the same call. */
export type Sighting = {
  /** A `tool` span is the call itself, and a `model` only asked for it. `vocabularies.ts` explains the others. */
  readonly as: 'tool' | 'relay' | 'part' | 'execution' | 'model';
  /** The host's id for the call. */
  readonly id?: string;
  readonly tool?: string;
  readonly arguments?: Json;
  /** The agent that the call starts. */
  readonly delegate?: string;
  /** Absent until the call has ended. */
  readonly status?: Body<'outcome'>['status'];
  readonly result?: Json;
  readonly end?: number;
};

/** Some models number their calls afresh in each turn, so only a long random id names one call by itself. */
export function isUnique(callId: string | undefined): callId is string {
  return /(?=[A-Za-z]{0,40}\d)[A-Za-z0-9]{16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/.test(callId ?? '');
}

/** Hosts respell a tool's name for the model, and put its server's or plugin's name before it. */
export function isSameTool(a: string | undefined, b: string | undefined): boolean {
  if (a === undefined || b === undefined) return false;
  if (a === b) return true;
  const [first, second] = [wordsOf(a), wordsOf(b)];
  return first.endsWith(second) || second.endsWith(first);
}

function wordsOf(tool: string): string {
  return ` ${tool
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()}`;
}

export function isSameValue(a: Json | undefined, b: Json | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && canonicalJson(a) === canonicalJson(b));
}

/** Whether `whole` has all the arguments that `part` has. A source may leave some or all of them out. */
export function isPartOf(part: Json | undefined, whole: Json | undefined): boolean {
  if (part === undefined || isSameValue(part, whole)) return true;
  if (!isObject(whole)) return false;
  // LangChain records a tool's only argument without its name.
  if (!isObject(part)) return Object.keys(whole).length === 1 && isSameValue(part, Object.values(whole)[0]);
  return Object.entries(part).every(([name, value]) => isSameValue(value, whole[name]));
}

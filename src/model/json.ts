import { CustodyError } from './errors.js';
import { limits } from './limits.js';

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json | undefined };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An object's own member, or an item of a list. Inherited properties are not data. */
export function memberOf(value: Json | undefined, key: string): Json | undefined {
  if (Array.isArray(value)) return /^(0|[1-9]\d*)$/.test(key) ? value[Number(key)] : undefined;
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/**
 * RFC 8785. Members whose value is `undefined` are left out. Every entry and payload passes through here, and the
 * library against which it is tested is too slow for that.
 */
export function canonicalJson(value: Json): string {
  if (typeof value === 'string') return quoted(value);
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'boolean' || Number.isFinite(value)) return String(value);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isObject(value)) throw new TypeError(`JSON cannot hold ${describe(value)}.`);
  const { toJSON }: { toJSON?: unknown } = value;
  if (typeof toJSON === 'function') return canonicalJson(toJSON.call(value));
  let members = '';
  for (const key of sortedKeys(value)) {
    const member = value[key];
    if (member !== undefined) members += (members === '' ? '' : ',') + labelOf(key) + canonicalJson(member);
  }
  return `{${members}}`;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that JSON escapes
const NOT_PLAIN = /["\\\x00-\x1f\ud800-\udfff]/;

function quoted(text: string): string {
  if (!NOT_PLAIN.test(text)) return `"${text}"`;
  if (!text.isWellFormed()) throw new TypeError(`JSON cannot hold ${describe(text)}.`);
  return JSON.stringify(text);
}

/** Entries and payloads repeat the same few keys. */
const labels = new Map<string, string>();
const LABELS = { most: 4096, chars: 64 };

function labelOf(key: string): string {
  const known = labels.get(key);
  if (known !== undefined) return known;
  const label = `${quoted(key)}:`;
  if (labels.size >= LABELS.most) labels.clear();
  if (key.length <= LABELS.chars) labels.set(key, label);
  return label;
}

/** Up to this many keys, putting each in its place is quicker than a call of `sort`. */
const FEW_KEYS = 24;

/** By their UTF-16 code units. */
function sortedKeys(object: JsonObject): string[] {
  const keys = Object.keys(object);
  if (keys.length > FEW_KEYS) return keys.sort();
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let at = next;
    for (; at > 0 && (keys[at - 1] as string) > key; at--) keys[at] = keys[at - 1] as string;
    keys[at] = key;
  }
  return keys;
}

/**
 * A copy of a value that JSON holds exactly, or an error that says where it does not.
 * For values that decide something, such as a gated tool's arguments: what is recorded must be what runs.
 */
export function exactJson(value: unknown, what: string): Json {
  return copy(value, { what, substitute: refuse, within: [], keys: [] });
}

/**
 * The nearest JSON to any value, for content that is only being recorded, such as a tool's result.
 * A Map keeps its pairs, an Error its message, and a lone surrogate becomes U+FFFD.
 */
export function nearestJson(value: unknown, what: string): Json {
  return copy(value, { what, substitute: approximate, within: [], keys: [] });
}

/** One copy in progress. */
interface Copying {
  readonly what: string;
  /** Gives what stands for a value that JSON cannot hold, or throws. */
  readonly substitute: (odd: unknown, copying: Copying) => unknown;
  /** The values that hold the one being copied, and the keys that lead to it, outermost first. */
  readonly within: unknown[];
  readonly keys: (string | number)[];
}

function copy(value: unknown, copying: Copying): Json {
  if (isExactScalar(value)) return value;
  const { what, substitute, within } = copying;
  if (within.length >= limits.nestingDepth) {
    const [name] = what.split(/[.[]/, 1);
    throw new CustodyError('limit-exceeded', `${name} is nested more than ${limits.nestingDepth} levels deep.`);
  }
  if (within.includes(value)) return substitute(CYCLE, copying) as Json;
  within.push(value);
  let result: Json;
  if (Array.isArray(value)) result = copyItems(value, copying);
  else if (isPlainObject(value)) result = copyMembers(value, copying);
  else result = copy(substitute(value, copying), copying);
  within.pop();
  return result;
}

function copyItems(array: readonly unknown[], copying: Copying): Json[] {
  const items: Json[] = [];
  for (let at = 0; at < array.length; at++) items.push(copyUnder(at, array[at], copying));
  return items;
}

function copyMembers(object: Record<string, unknown>, copying: Copying): JsonObject {
  const members: Record<string, Json> = {};
  for (const key of Object.keys(object)) {
    const item = object[key];
    if (item === undefined) continue;
    const name = copy(key, copying) as string;
    const value = copyUnder(key, item, copying);
    // Assigning to `__proto__` would set the prototype, and to a member of a frozen `Object.prototype` would throw.
    if (!(name in Object.prototype)) members[name] = value;
    else Object.defineProperty(members, name, { value, enumerable: true, writable: true, configurable: true });
  }
  return members;
}

function copyUnder(key: string | number, item: unknown, copying: Copying): Json {
  copying.keys.push(key);
  const result = copy(item, copying);
  copying.keys.pop();
  return result;
}

function refuse(odd: unknown, { what, keys }: Copying): never {
  const path = what + keys.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('');
  throw new CustodyError('invalid-input', `${path} is ${describe(odd)}, which JSON cannot hold exactly.`);
}

const CYCLE = Symbol('cycle');

function isExactScalar(value: unknown): value is null | boolean | number | string {
  if (typeof value === 'string') return value.isWellFormed();
  return value === null || typeof value === 'boolean' || Number.isFinite(value);
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (!isObject(value) || typeof value.toJSON === 'function') return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function approximate(odd: unknown): unknown {
  if (odd === CYCLE) return '[circular]';
  if (odd === undefined || typeof odd === 'function') return null;
  if (typeof odd !== 'object' || odd === null) return String(odd).toWellFormed();
  if (odd instanceof Uint8Array) return { base64: Buffer.from(odd).toString('base64') };
  if (odd instanceof Map || odd instanceof Set) return [...odd];
  if ('toJSON' in odd && typeof odd.toJSON === 'function') return odd.toJSON();
  if (odd instanceof Error) return { name: odd.name, message: odd.message };
  return { ...odd };
}

function describe(odd: unknown): string {
  if (odd === CYCLE) return 'a circular reference';
  if (typeof odd === 'string') return 'text with a lone surrogate';
  if (typeof odd === 'object' && odd !== null) return `an instance of ${odd.constructor?.name ?? 'a class'}`;
  return odd === undefined || typeof odd === 'number' ? String(odd) : `a ${typeof odd}`;
}

import canonicalize from 'canonicalize';
import { CustodyError } from './errors.js';
import { limits } from './limits.js';

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json | undefined };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** RFC 8785. Members whose value is `undefined` are left out. */
export function canonicalJson(value: Json): string {
  return canonicalize(value) as string;
}

/**
 * A copy of a value that JSON holds exactly, or an error that says where it does not.
 * For values that decide something, such as a gated tool's arguments: what is recorded must be what runs.
 */
export function exactJson(value: unknown, what: string): Json {
  return copy(value, what, 0, (odd, path) => {
    throw new CustodyError('invalid-input', `${path} is ${describe(odd)}, which JSON cannot hold exactly.`);
  });
}

/**
 * The nearest JSON to any value, for content that is only being recorded, such as a tool's result.
 * A Map keeps its pairs, an Error its message, and a lone surrogate becomes U+FFFD.
 */
export function nearestJson(value: unknown, what: string): Json {
  return copy(value, what, 0, approximate);
}

type Substitute = (odd: unknown, path: string) => unknown;

function copy(value: unknown, path: string, depth: number, substitute: Substitute, within = new Set<unknown>()): Json {
  if (isExactScalar(value)) return value;
  if (depth >= limits.nestingDepth) {
    const what = path.split(/[.[]/, 1)[0];
    throw new CustodyError('limit-exceeded', `${what} is nested more than ${limits.nestingDepth} levels deep.`);
  }
  if (within.has(value)) return substitute(CYCLE, path) as Json;
  within.add(value);
  const inner = (item: unknown, at: string): Json => copy(item, at, depth + 1, substitute, within);
  let result: Json;
  if (Array.isArray(value)) {
    result = Array.from(value, (item, index) => inner(item, `${path}[${index}]`));
  } else if (isPlainObject(value)) {
    const members = Object.entries(value).filter(([, item]) => item !== undefined);
    // `fromEntries` defines a key named `__proto__`, where assignment would set the prototype.
    result = Object.fromEntries(members.map(([key, item]) => [inner(key, path), inner(item, `${path}.${key}`)]));
  } else {
    result = inner(substitute(value, path), path);
  }
  within.delete(value);
  return result;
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

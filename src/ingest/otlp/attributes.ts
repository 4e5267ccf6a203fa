import { CustodyError } from '../../model/errors.js';
import { isObject, type Json } from '../../model/json.js';
import { parseJson, TOO_DEEP } from '../../model/json-text.js';
import { limits } from '../../model/limits.js';

export type Attributes = ReadonlyMap<string, Json>;

export function listOf(value: unknown, field: string): readonly Json[] {
  if (Array.isArray(value)) return value;
  if (value === undefined || value === null) return [];
  throw new CustodyError('invalid-input', `"${field}" is not a list.`);
}

/** A list of OTLP `KeyValue`s. */
export function decodeAttributes(pairs: unknown, depth = 0): Map<string, Json> {
  const attributes = new Map<string, Json>();
  for (const pair of listOf(pairs, 'attributes')) {
    if (!isObject(pair)) throw new CustodyError('invalid-input', 'An attribute is not a key and a value.');
    attributes.set(typeof pair.key === 'string' ? pair.key : '', decodeValue(pair.value, depth));
  }
  return attributes;
}

export function decodeValue(value: Json | undefined, depth: number): Json {
  if (!isObject(value)) return value ?? null;
  const { stringValue, boolValue, intValue, doubleValue, bytesValue, arrayValue, kvlistValue } = value;
  if (isObject(arrayValue) || isObject(kvlistValue)) {
    if (depth >= limits.nestingDepth) throw new CustodyError('limit-exceeded', TOO_DEEP);
    if (isObject(kvlistValue)) return Object.fromEntries(decodeAttributes(kvlistValue.values, depth + 1));
    if (isObject(arrayValue)) return listOf(arrayValue.values, 'values').map((item) => decodeValue(item, depth + 1));
  }
  if (isNumeric(intValue)) return Number.isSafeInteger(Number(intValue)) ? Number(intValue) : String(intValue);
  if (isNumeric(doubleValue)) return Number.isFinite(Number(doubleValue)) ? Number(doubleValue) : String(doubleValue);
  if (typeof bytesValue === 'string') return { base64: Buffer.from(bytesValue, 'base64').toString('base64') };
  return stringValue ?? boolValue ?? null;
}

function isNumeric(value: unknown): value is number | string {
  return typeof value === 'number' || typeof value === 'string';
}

/** The value of the first of these keys that has one. */
export function firstValue(attributes: Attributes, keys: readonly string[]): Json | undefined {
  for (const key of keys) {
    const value = attributes.get(key);
    if (value !== undefined && value !== null) return value;
  }
  return undefined;
}

type KeyTree = Map<string, KeyTree | Json>;

const INDEX = /^\d+$/;

/** The list that was flattened into keys such as `prefix.0.role`. Indexes give only the order, so gaps cost nothing. */
export function unflatten(attributes: Attributes, prefix: string): readonly Json[] | undefined {
  const root: KeyTree = new Map();
  for (const [key, value] of attributes) {
    if (key[prefix.length] !== '.' || !key.startsWith(prefix)) continue;
    const path = key.slice(prefix.length + 1).split('.', limits.nestingDepth + 1);
    if (path.length > limits.nestingDepth) throw new CustodyError('limit-exceeded', TOO_DEEP);
    if (INDEX.test(path[0] as string)) plant(root, path, value);
  }
  return root.size > 0 ? toList(root) : undefined;
}

function plant(root: KeyTree, path: readonly string[], value: Json): void {
  let tree = root;
  for (const [index, step] of path.entries()) {
    const child = tree.get(step) ?? new Map();
    if (index === path.length - 1 || !(child instanceof Map)) {
      tree.set(path.slice(index).join('.'), value);
      return;
    }
    tree.set(step, child);
    tree = child;
  }
}

function toJson(node: KeyTree | Json): Json {
  if (!(node instanceof Map)) return node;
  if ([...node.keys()].every((key) => INDEX.test(key))) return toList(node);
  return Object.fromEntries([...node].map(([key, child]) => [key, toJson(child)]));
}

function toList(tree: KeyTree): Json[] {
  return [...tree]
    .sort(([a], [b]) => Number.parseInt(a, 10) - Number.parseInt(b, 10))
    .map(([, child]) => toJson(child));
}

/** Leaves room for the list, message and tool call that a parsed value may be put in. */
const EMBEDDED_DEPTH = limits.nestingDepth - 8;
const LOOKS_LIKE_JSON = /^\s*(?:[[{"]|(?:-?\d[\d.eE+-]*|true|false|null)\s*$)/;

/** Python tools often record their printed lists and dictionaries, and a failed parse costs many times a good one. */
const LOOKS_LIKE_PYTHON = /^[[{]+'/;

/** Text that does not parse within the limits stays text, so that no tool result can keep its call off the record. */
export function parseIfJson(value: Json | undefined): Json | undefined {
  if (typeof value !== 'string' || !LOOKS_LIKE_JSON.test(value) || LOOKS_LIKE_PYTHON.test(value)) return value;
  try {
    const parsed = parseJson(value, { maxDepth: EMBEDDED_DEPTH });
    // Alone, `1.10` or `12e3` is as likely a version or an id as a number.
    return typeof parsed === 'number' && String(parsed) !== value ? value : parsed;
  } catch {
    return value;
  }
}

import type { CedarValueJson, Context } from '@cedar-policy/cedar-wasm/nodejs';
import { isObject, type JsonObject } from '../../model/json.js';
import { foldCase } from '../argument-path.js';
import { type Comparison, ESCAPE_KEYS, type Use } from './uses.js';

// Cedar has no fractions and no null, and converting a context costs more than evaluating it. So a request is cut
// down to what the policies read, and each value is replaced by one for which they give the same answers.

/** What the gate tells policies in `context`, beside `arguments`. A policy that reads anything else is a mistake. */
export const FACTS = ['depth', 'roles', 'untrustedDestination', 'valueConflict'] as const;

export type Fact = (typeof FACTS)[number];

/** Cedar's JSON reader throws at 128 levels. */
export const MAX_POLICY_NESTING = 64;

/** What Cedar's errors call the stand-in for a number. */
export const STAND_IN_TYPE = 'ipaddr';

/** Data cannot make an entity, and policies cannot name this type, so it equals only itself. */
const NULL: CedarValueJson = { __entity: { type: 'Json', id: 'null' } };

/** All that a set of policies does with one value. */
export type Usage = {
  readonly members: Map<string, Usage>;
  /** The members' names, by their spelling without regard to case. */
  readonly byFolded: Map<string, string>;
  readonly comparisons: Comparison[];
  decimal: boolean;
  whole: boolean;
};

export function usageOf(uses: readonly Use[]): Usage {
  const unread = (): Usage => ({
    members: new Map(),
    byFolded: new Map(),
    comparisons: [],
    decimal: false,
    whole: false,
  });
  const root = unread();
  for (const use of uses) {
    let usage = root;
    for (const key of use.path) {
      const member = usage.members.get(key) ?? unread();
      usage.members.set(key, member);
      usage.byFolded.set(foldCase(key), key);
      usage = member;
    }
    if (use.as === 'integer') usage.comparisons.push(use.comparison);
    else if (use.as !== 'surface') usage[use.as] = true;
  }
  return root;
}

/** Throws if a value that the policies read cannot be given to Cedar. */
export function cedarContext(context: JsonObject, usage: Usage): Context {
  return asRead(context, usage, 0) as Context;
}

function asRead(value: unknown, usage: Usage, depth: number): CedarValueJson {
  if (usage.whole) return asWhole(value, depth);
  if (typeof value === 'number' && Number.isFinite(value)) {
    return (usage.decimal ? asDecimal(value) : asInteger(value, usage.comparisons)) ?? standIn(value);
  }
  if (Array.isArray(value)) return [];
  if (!isObject(value)) return asWhole(value, depth);
  checkDepth(depth);
  if (depth > 0) refuseLookalikes(value, usage);
  const members: [string, CedarValueJson][] = [];
  for (const [key, inner] of usage.members) {
    if (Object.hasOwn(value, key) && isPresent(value[key])) members.push([key, asRead(value[key], inner, depth + 1)]);
  }
  return asRecord(members);
}

/** Some parsers, Go's among them, ignore case. The tool would then act on `PATH` where a policy had judged `path`. */
function refuseLookalikes(value: JsonObject, { members, byFolded }: Usage): void {
  if (members.size === 0) return;
  for (const key of Object.keys(value)) {
    const like = members.has(key) ? undefined : byFolded.get(foldCase(key));
    if (like !== undefined) throw new Error(`an argument differs from "${like}" only in case. Spell it as they do`);
  }
}

function asWhole(value: unknown, depth: number): CedarValueJson {
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return value as boolean | number;
  if (typeof value === 'string') return asText(value);
  if (value === null) return NULL;
  if (Number.isFinite(value) && !Number.isInteger(value)) return standIn(value as number);
  if (typeof value !== 'object') {
    throw new Error(`${String(value)} is not a value that JSON holds exactly. Pass it as a string`);
  }
  checkDepth(depth);
  if (Array.isArray(value)) return Array.from(value, (item) => asWhole(item, depth + 1));
  const members = Object.entries(value).filter(([, item]) => isPresent(item));
  return asRecord(members.map(([key, item]) => [asText(key), asWhole(item, depth + 1)]));
}

/** A whole number that falls on the same side of every comparison as the value, if there is one. */
function asInteger(value: number, comparisons: readonly Comparison[]): number | undefined {
  const within = Math.min(Math.max(value, Number.MIN_SAFE_INTEGER), Number.MAX_SAFE_INTEGER);
  const whole = Number.isSafeInteger(value)
    ? value
    : [Math.floor(within), Math.ceil(within)].find((near) =>
        comparisons.every((comparison) => holds(near, comparison) === holds(value, comparison)),
      );
  return whole === undefined ? undefined : leastAlike(whole, comparisons);
}

/** All the whole numbers between two literals compare alike. One stands for them, so that Cedar is asked only once. */
function leastAlike(whole: number, comparisons: readonly Comparison[]): number {
  let least = Number.MIN_SAFE_INTEGER;
  for (const { literal } of comparisons) {
    if (literal === whole) return whole;
    if (literal < whole) least = Math.max(least, literal + 1);
  }
  return least;
}

function holds(value: number, { operator, literal }: Comparison): boolean {
  if (operator === '==' || operator === '!=') return (value === literal) === (operator === '==');
  if (value === literal) return operator.endsWith('=');
  return value < literal === operator.startsWith('<');
}

/** Cedar's decimals have four places and 64 bits. */
function asDecimal(value: number): CedarValueJson | undefined {
  const text = Number.isInteger(value) ? `${value}.0` : String(value);
  const fits = /^-?\d+\.\d{1,4}$/.test(text) && Math.abs(value) <= 922_337_203_685_477.5;
  return fits ? { __extn: { fn: 'decimal', arg: text } } : undefined;
}

/**
 * For a number that Cedar cannot hold. Equality with it must be exact, and any other operator a type error, which
 * denies only if it is reached. An address is the one Cedar type that behaves so (an entity would answer `has`), and
 * the discard-only block 100::/64 has room for the number's 64 bits.
 */
function standIn(value: number): CedarValueJson {
  const bits = Buffer.from(Float64Array.of(value).buffer).toString('hex');
  return { __extn: { fn: 'ip', arg: `100:${bits.replace(/.{4}/g, ':$&')}` } };
}

function asRecord(members: [string, CedarValueJson][]): CedarValueJson {
  const onlyKey = members.length === 1 ? members[0]?.[0] : undefined;
  // A second key makes Cedar read the first as plain data. No other member is ever NULL, so equality stays exact.
  if (onlyKey !== undefined && ESCAPE_KEYS.has(onlyKey)) members.push(['\u0000', NULL]);
  return Object.fromEntries(members);
}

export function asText(text: string): string {
  if (text.isWellFormed()) return text;
  throw new Error('some text has a lone surrogate. Send valid Unicode');
}

function isPresent(member: unknown): boolean {
  return member !== null && member !== undefined;
}

function checkDepth(depth: number): void {
  if (depth <= MAX_POLICY_NESTING) return;
  throw new Error(`a value that they read is nested more than ${MAX_POLICY_NESTING} levels deep. Flatten it`);
}

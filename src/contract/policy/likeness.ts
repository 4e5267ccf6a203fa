import type { CedarValueJson } from '@cedar-policy/cedar-wasm/nodejs';
import { isObject } from '../../model/json.js';
import { holds, type Reading } from './context.js';
import type { Probe } from './uses.js';

// Most policies only hold values up against their own literals. Two contexts that agree on every such test, and on
// the presence and type of every value, get the same answer from Cedar, so it need be asked only once.

/**
 * Equal for two contexts only if the policies cannot tell them apart. Holds none of the data.
 * Undefined if they use a value in a way that no test captures.
 */
export function likenessOf(value: CedarValueJson, reading: Reading): string | undefined {
  if (typeof value === 'boolean') return value ? 't' : 'f';
  if (reading.unprobed) return undefined;
  if (typeof value === 'number') return `n${bits(reading.comparisons, (comparison) => holds(value, comparison))}`;
  if (typeof value === 'string' || Array.isArray(value)) {
    return `${typeof value === 'string' ? 's' : 'l'}${bits(reading.probes, (probe) => passes(value, probe))}`;
  }
  if (!isObject(value) || '__entity' in value || '__extn' in value) return undefined;
  let likeness = '{';
  for (const [key, inner] of reading.members) {
    const member = Object.hasOwn(value, key) ? likenessOf(value[key] as CedarValueJson, inner) : '-';
    if (member === undefined) return undefined;
    likeness += member;
  }
  return `${likeness}}`;
}

function bits<Test>(tests: readonly Test[], outcomeOf: (test: Test) => boolean): string {
  return tests.reduce((text, test) => text + (outcomeOf(test) ? '1' : '0'), '');
}

function passes(value: string | CedarValueJson[], probe: Probe): boolean {
  if ('equals' in probe) return value === probe.equals;
  if ('contains' in probe) return Array.isArray(value) && value.includes(probe.contains);
  return typeof value === 'string' && isLike(value, probe.like);
}

function isLike(text: string, [first = '', ...rest]: readonly string[]): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let from = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, from);
    if (found < 0) return false;
    from = found + piece.length;
  }
  return text.length - last.length >= from && text.endsWith(last);
}

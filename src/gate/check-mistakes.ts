// A check that is never run looks just like one that passes, so a gate refuses to start with one.
import { contractInForce } from '../authority/in-force.js';
import { choice, suggestion } from '../contract/mistakes.js';
import type { View } from '../ledger/view.js';
import { CustodyError } from '../model/errors.js';
import type { Auditor } from './checks.js';

const KEYS = ['checks', 'score'];

function mistake(message: string): CustodyError {
  return new CustodyError('invalid-input', message);
}

/** A Map or a list has no keys of its own to read, and so would run nothing. */
function entriesOf(value: unknown, path: string, example: string): [string, unknown][] {
  if (typeof value === 'object' && value !== null && !(Symbol.iterator in value)) return Object.entries(value);
  throw mistake(`${path} must be an object, such as ${example}.`);
}

export function refuseMalformedAuditor(auditor: Auditor = {}): void {
  for (const [key] of entriesOf(auditor, 'auditor', '{ checks, score }')) {
    if (!KEYS.includes(key)) throw mistake(`auditor.${key} is not an option. ${choice(key, KEYS)}`);
  }
  if (auditor.score !== undefined && typeof auditor.score !== 'function')
    throw mistake('auditor.score must be a function.');
  for (const [tool, checks] of entriesOf(auditor.checks ?? {}, 'auditor.checks', '{ pay: { name: check } }')) {
    for (const [name, check] of entriesOf(checks, `auditor.checks.${tool}`, '{ name: check }')) {
      if (typeof check !== 'function') throw mistake(`auditor.checks.${tool}.${name} must be a function.`);
    }
  }
}

/**
 * `ledgers` are all those on which the checks will run. One whose contract cannot be read admits nothing, and is
 * passed over. Gives a warning for each check that its contract does not yet rely on.
 */
export async function compareWithContracts(ledgers: readonly View[], { checks = {} }: Auditor = {}): Promise<string[]> {
  if (Object.keys(checks).length === 0) return [];
  const found = await Promise.all(ledgers.map((ledger) => contractInForce(ledger).catch(() => undefined)));
  const tools = found.flatMap((inForce) => [...(inForce?.contract.tools.values() ?? [])]);
  if (!found.some(Boolean)) return [];
  return Object.entries(checks).flatMap(([tool, byName]) => {
    const declared = tools.filter(({ name }) => name === tool);
    if (declared.length === 0) {
      const names = new Set(tools.map(({ name }) => name));
      const advice = suggestion(tool, names, 'Declare it and run `custody apply`, or remove its checks.');
      throw mistake(`auditor.checks names "${tool}", which is not a tool of the contract in force. ${advice}`);
    }
    return Object.keys(byName)
      .filter((check) => !declared.some((each) => each.checks.includes(check)))
      .map(
        (check) => `Add "${check}" to tools.${tool}.checks in the contract, so that a gate without that check denies.`,
      );
  });
}

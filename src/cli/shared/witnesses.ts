import { existsSync } from 'node:fs';
import { Option } from 'commander';
import type { Ledger } from '../../ledger/ledger.js';
import { CustodyError } from '../../model/errors.js';
import { type ListedWitness, parseWitnessList } from '../../proof/witness-list.js';
import { useWitnesses } from '../../watch/ledger-findings.js';
import { addressesOf } from '../../witness/address.js';
import { closingAfter, withLedger } from '../access/ledger.js';
import type { GlobalOptions } from '../options.js';
import { repeated } from '../options.js';
import { complain } from '../output.js';
import { readAnchor } from './anchor-files.js';

export interface WitnessOptions {
  readonly witness?: readonly string[];
}

/** For the commands that submit checkpoints. */
export function submitOption(): Option {
  return witnessOption('a witness to submit to, as "KEY URL", or a file with one on each line').env('CUSTODY_WITNESS');
}

export function witnessOption(description: string): Option {
  return new Option('--witness <witness>', `${description}; may be repeated`).argParser(repeated);
}

export async function readWitnesses({ witness = [] }: WitnessOptions): Promise<ListedWitness[]> {
  return (await Promise.all(witness.map(listIn))).flatMap(parseWitnessList);
}

async function listIn(given: string): Promise<string> {
  if (existsSync(given)) return readAnchor(given, parseWitnessList);
  if (given.includes('+')) return given;
  throw new CustodyError(
    'invalid-input',
    "--witness takes what `custody witness key` prints, with the witness's URL to submit to it, or a file of those. " +
      `"${given}" is neither.`,
  );
}

/** Like `withLedger`, with the witnesses that were given. The exit status is 1 if one refused, and 2 if one was silent. */
export async function withWitnessedLedger<T>(
  options: GlobalOptions & WitnessOptions,
  work: (ledger: Ledger) => Promise<T>,
): Promise<T> {
  const addresses = addressesOf(await readWitnesses(options));
  return withLedger(options, 'write', async (ledger) => {
    const panel = useWitnesses(ledger, addresses, (message) => complain('warning', message));
    if (!panel) return work(ledger);
    const result = await closingAfter(panel, () => work(ledger));
    const failures = [...panel.failures.values()];
    if (failures.length > 0) process.exitCode = failures.some(({ refused }) => refused) ? 1 : 2;
    return result;
  });
}

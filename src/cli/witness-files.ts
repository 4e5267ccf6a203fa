import { existsSync } from 'node:fs';
import { Option } from 'commander';
import { CustodyError } from '../model/errors.js';
import { type ListedWitness, parseWitnessList } from '../proof/witness-list.js';
import { readAnchor } from './anchor-files.js';

export interface WitnessOptions {
  readonly witness?: readonly string[];
}

/** For the commands that submit checkpoints. */
export function submitOption(): Option {
  return witnessOption('a witness to submit to, as "KEY URL", or a file with one on each line').env('CUSTODY_WITNESS');
}

export function witnessOption(description: string): Option {
  const collect = (given: string, earlier: string[] = []): string[] => [...earlier, given];
  return new Option('--witness <witness>', `${description}; may be repeated`).argParser(collect);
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

import { existsSync } from 'node:fs';
import { Option } from 'commander';
import type { Witness } from '../ledger/witnesses/address.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { parseWitnessKey } from '../proof/cosignature.js';
import { readAnchor } from './anchor-files.js';

export interface WitnessOptions {
  readonly witness?: readonly string[];
}

/** For the commands that submit checkpoints. */
export function submitOption(): Option {
  return witnessOption("a witness's key and URL, or a file with one on each line").env('CUSTODY_WITNESS');
}

export function witnessOption(description: string): Option {
  const collect = (given: string, earlier: string[] = []): string[] => [...earlier, given];
  return new Option('--witness <witness>', `${description}; may be repeated`).argParser(collect);
}

/** Each is a witness, or a file of them. One that is given without its URL gets an empty one. */
export async function readWitnesses({ witness = [] }: WitnessOptions): Promise<Witness[]> {
  const witnesses: Witness[] = [];
  for (const given of witness) {
    if (existsSync(given)) witnesses.push(...witnessesIn(await readAnchor(given, witnessesIn)));
    else if (given.includes('+')) witnesses.push(...witnessesIn(given));
    else throw new CustodyError('invalid-input', `--witness takes a witness's key and URL, or a file. "${given}" is neither.`);
  }
  return witnesses;
}

/** A line has a key and perhaps a URL, in either order. `#` starts a comment. */
function witnessesIn(text: string): Witness[] {
  const lines = text.split(/\r\n?|\n/).map((line) => line.replace(/(^|\s)#.*/, '').match(/[^\s,;"]+/g) ?? []);
  const witnesses = lines.flatMap((words, at) => {
    try {
      return words.length === 0 ? [] : [witnessIn(words)];
    } catch (error) {
      throw new CustodyError('invalid-input', `${lines.length > 1 ? `Line ${at + 1}: ` : ''}${messageOf(error)}`);
    }
  });
  if (witnesses.length === 0) throw new CustodyError('invalid-input', 'It names no witness.');
  return witnesses;
}

function witnessIn(words: readonly string[]): Witness {
  const url = words.find((word) => /^https?:\/\//i.test(word) && !/\+[0-9a-f]{8}\+/.test(word)) ?? '';
  const [key = '', ...rest] = words.filter((word) => word !== url);
  if (rest.length > 0) throw new Error('Give one key, and a URL that starts with https:// or http://.');
  parseWitnessKey(key);
  return { key, url };
}

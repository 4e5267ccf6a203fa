import { CustodyError, messageOf } from '../model/errors.js';
import { parseWitnessKey } from './cosignature.js';

/** A service that speaks C2SP's tlog-witness, such as `custody witness`. */
export interface ListedWitness {
  /** As `custody witness key` prints it. */
  readonly key: string;
  /** A verifier needs none. */
  readonly url?: string;
}

/** A line has a key and perhaps a URL, in either order. `#` starts a comment. */
export function parseWitnessList(text: string): ListedWitness[] {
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

function witnessIn(words: readonly string[]): ListedWitness {
  const url = words.find((word) => /^https?:\/\//i.test(word) && !/\+[0-9a-f]{8}\+/.test(word));
  const [key = '', ...rest] = words.filter((word) => word !== url);
  if (rest.length > 0) throw new Error('Give one key, and a URL that starts with https:// or http://.');
  parseWitnessKey(key);
  return { key, url };
}

import { createReadStream, existsSync } from 'node:fs';
import { Option } from 'commander';
import { CustodyError, messageOf } from '../../model/errors.js';
import { parseVerifierKey } from '../../proof/note.js';
import { parseKeptCheckpoint } from '../../proof/verifier/anchors.js';
import { smallText } from '../../proof/verifier/text.js';
import { repeated } from '../options.js';

export function checkpointOption(description: string): Option {
  return new Option('--checkpoint <file>', `${description}; may be repeated`).argParser(repeated);
}

export function readCheckpoints(files: readonly string[] = []): Promise<string[]> {
  return Promise.all(files.map((file) => readAnchor(file, parseKeptCheckpoint)));
}

/** The key itself, or the name of a file that holds it. */
export async function readKey(given: string, taker = '--key'): Promise<string> {
  if (existsSync(given)) return readAnchor(given, parseVerifierKey);
  if (given.includes('+')) return given;
  throw new CustodyError(
    'invalid-input',
    `${taker} takes what \`custody key\` prints, or a file of it. "${given}" is neither.`,
  );
}

/** It is parsed here too, so that an error can name the file. */
export async function readAnchor(file: string, parse: (text: string) => unknown): Promise<string> {
  try {
    const text = await smallText('The file', createReadStream(file));
    if (text.trim() === '') throw new Error('The file is empty.');
    if (/[\0\ufffd]/.test(text)) throw new Error('It is not UTF-8 text. Save it as UTF-8.');
    parse(text);
    return text;
  } catch (error) {
    throw new CustodyError('invalid-input', `${file}: ${messageOf(error)}`);
  }
}

import { readFile, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { CustodyError, messageOf } from '../model/errors.js';
import { inMebibytes, limits } from '../model/limits.js';
import { compileNewContract } from './compile.js';
import type { ContractSource } from './contract.js';
import { cleanText, policiesFileOf } from './source.js';
import { parseYamlFile } from './yaml-file.js';

/** Reads and checks a contract and the policies that it names. Only a missing contract is `not-found`. */
export async function readContractFile(path: string): Promise<ContractSource> {
  const yaml = await readText(path);
  if (yaml === undefined) {
    throw new CustodyError('not-found', `There is no contract at ${path}. Run "custody init" to write one.`);
  }
  const policiesPath = policiesPathOf(path, yaml);
  const policies = policiesPath === undefined ? undefined : await readText(policiesPath);
  const source = policies === undefined ? { yaml } : { yaml, policies };
  compileNewContract(source, { yaml: path, policies: policiesPath });
  return source;
}

/** Where the contract at `path` keeps its policies, if it has any. */
export function policiesPathOf(path: string, yaml: string): string | undefined {
  const named = policiesFileOf(parseYamlFile(yaml).data);
  return named === undefined || isAbsolute(named) ? named : join(dirname(path), named);
}

/** Undefined if there is no such file. */
export async function readText(path: string): Promise<string | undefined> {
  try {
    if ((await stat(path)).size <= limits.payloadBytes) {
      return cleanText(new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path)));
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return undefined;
    const fault =
      code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
        ? 'is not UTF-8 text. Save it as UTF-8.'
        : `cannot be read (${messageOf(error)}). Check that it is a file that you may read.`;
    throw new CustodyError('invalid-input', `${path} ${fault}`, { cause: error });
  }
  const limit = inMebibytes(limits.payloadBytes);
  throw new CustodyError('limit-exceeded', `${path} is larger than ${limit}. Check that it is the right file.`);
}

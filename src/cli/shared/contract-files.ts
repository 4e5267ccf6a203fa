import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { ContractSource } from '../../contract/contract.js';
import { DEFAULT_FILES } from '../../contract/source.js';
import { CustodyError } from '../../model/errors.js';

export interface ContractFiles {
  readonly contract: string;
  readonly policies: string;
}

/** Where a new contract goes: the file that was named, or else the usual one in `folder`. It overwrites nothing. */
export function newContractFiles(named: string | undefined, folder = '.'): ContractFiles {
  const contract = named ?? join(folder, DEFAULT_FILES.yaml);
  const policies = join(dirname(contract), DEFAULT_FILES.policies);
  const existing = [contract, ...(named === undefined ? [join(folder, 'custody.yml')] : []), policies].find(existsSync);
  if (existing === undefined) return { contract, policies };
  const message = `${existing} exists already, so nothing was written. Move it, or name another folder with --contract.`;
  throw new CustodyError('invalid-input', message);
}

export async function writeContractFiles({ contract, policies }: ContractFiles, source: ContractSource): Promise<void> {
  await mkdir(dirname(contract), { recursive: true });
  await writeFile(contract, source.yaml, { flag: 'wx' });
  await writeFile(policies, source.policies ?? '', { flag: 'wx' });
}

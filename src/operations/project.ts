// Where the ledger and the contract are. The library and the command line both ask here, so that they always agree.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { CustodyError } from '../model/errors.js';

export const DEFAULT_DATA = '.custody';

const CONTRACT_NAME = /^custody\.ya?ml$/i;

/** As a hidden file, or as an editor saves it that adds `.txt`. */
const MISNAMED_CONTRACT = /^(\.custody\.ya?ml|custody\.ya?ml\.txt)$/i;

/** Marks a folder that all users share, such as /tmp. */
const STICKY_BIT = 0o1000;

/** One of the `CUSTODY_*` variables. An empty one counts as unset. */
export function variable(name: 'DATA' | 'DATABASE' | 'TENANT' | 'CONTRACT' | 'SERVER' | 'TOKEN'): string | undefined {
  return process.env[`CUSTODY_${name}`]?.trim() || undefined;
}

/** `.custody` in the nearest folder that has one or has a contract, and otherwise in the working folder. */
export function findData(): string {
  const [nearest, ...above] = foldersUpwards().filter((folder) => hasData(folder) || contractsIn(folder).length > 0);
  if (nearest === undefined) return DEFAULT_DATA;
  const data = trusted(join(nearest, DEFAULT_DATA), '--data or CUSTODY_DATA');
  const governing = [nearest, ...above].find((folder) => contractsIn(folder).length > 0) ?? nearest;
  if (governing === nearest || !hasData(governing)) return data;
  // A stop that was given in one of them would not reach an agent that runs in the other.
  throw new CustodyError(
    'invalid-input',
    `There are two ledgers under one contract: ${resolve(data)} and ${join(governing, DEFAULT_DATA)}. ` +
      'Move one away, or choose with --data or CUSTODY_DATA.',
  );
}

/** The nearest contract file, or else the one beside the `.custody` folder that is in use. */
export function findContract(data: string): string | undefined {
  const beside = basename(data) === DEFAULT_DATA ? [dirname(resolve(data))] : [];
  const folders = [...foldersUpwards(), ...beside];
  for (const folder of folders) {
    const [name, other] = contractsIn(folder);
    if (name === undefined) continue;
    if (other !== undefined)
      throw new CustodyError('invalid-input', `${folder} has both ${name} and ${other}. Keep one.`);
    const path = join(folder, name);
    return beside.includes(folder) ? relative('', path) : trusted(path, '--contract or CUSTODY_CONTRACT');
  }
  for (const folder of folders) {
    const [name] = contractsIn(folder, MISNAMED_CONTRACT);
    if (name === undefined) continue;
    throw new CustodyError('invalid-input', `${join(folder, name)} is not in force. Rename it to custody.yaml.`);
  }
  return undefined;
}

/** The working folder, and those above it. A shared or temporary folder is no project, so the search ends below one. */
function foldersUpwards(): string[] {
  const temporary = existsSync(tmpdir()) ? realpathSync(tmpdir()) : undefined;
  const folders = [process.cwd()];
  for (let folder = process.cwd(); dirname(folder) !== folder; folders.push(folder)) {
    folder = dirname(folder);
    if (folder === temporary || statSync(folder).mode & STICKY_BIT) break;
  }
  return folders;
}

function hasData(folder: string): boolean {
  return existsSync(join(folder, DEFAULT_DATA));
}

function contractsIn(folder: string, pattern = CONTRACT_NAME): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => pattern.test(name))
      .sort();
  } catch {
    // A folder may be entered and yet not listed, as another user's home often is.
    return ['custody.yaml', 'custody.yml'].filter((name) => pattern.test(name) && existsSync(join(folder, name)));
  }
}

/**
 * The path from the working folder. As in git, what lies above that folder must be the user's own, since its owner
 * chooses the rules and can read the record. It is refused and not passed over, which would leave no gate at all.
 */
function trusted(path: string, option: string): string {
  const user = process.geteuid?.();
  const users = [user, ...(user === 0 ? [Number(process.env.SUDO_UID)] : [])];
  const isForeign = (each: string): boolean => existsSync(each) && !users.includes(statSync(each).uid);
  const foreign =
    user === undefined || dirname(path) === process.cwd() ? undefined : [dirname(path), path].find(isForeign);
  if (foreign === undefined) return relative('', path);
  throw new CustodyError(
    'invalid-input',
    `${foreign} belongs to another user, so ${path} was not used. If you trust it, name it with ${option}.`,
  );
}

// What `custody login` got is kept in the person's own account, one file for each server.

import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { accountFolder } from '../../authority/account-folder.js';
import { replaceSecretFile } from '../../ledger/secret-file.js';
import { variable } from '../../operations/project.js';

/** For a person's commands. Those that act for an agent take CUSTODY_TOKEN alone. */
export function tokenFor(server: string): string | undefined {
  if (variable('TOKEN')) return variable('TOKEN');
  return URL.canParse(server) && existsSync(pathOf(server)) ? readFileSync(pathOf(server), 'utf8') : undefined;
}

export function keepLogin(server: string, token: string): void {
  replaceSecretFile(pathOf(server), token);
}

function pathOf(server: string): string {
  const name = hash('sha256', new URL(server).href.replace(/\/+$/, '')).slice(0, 32);
  return join(accountFolder('logins'), name);
}

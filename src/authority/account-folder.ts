import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where secrets are kept that belong to this account of the operating system, and not to a ledger. */
export function accountFolder(name: 'keys' | 'logins' | 'mcp'): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'custody', name);
}

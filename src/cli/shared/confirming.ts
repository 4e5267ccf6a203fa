import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { CustodyError } from '../../model/errors.js';
import type { GlobalOptions } from '../options.js';

export interface Careful {
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

export function withCare(command: Command): Command {
  return command
    .option('--dry-run', 'say what would happen, and change nothing')
    .option('--yes', 'do not ask for confirmation');
}

/** Only a person at a terminal is asked to confirm, so that a script never waits for an answer. */
export function asksFirst({ json, yes }: GlobalOptions & Careful): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY && !json && !yes);
}

export async function confirm(question: string): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const reply = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  if (!/^y(es)?$/i.test(reply.trim())) throw new CustodyError('denied', 'Nothing was changed.');
}

import type { Command } from 'commander';
import { getKey } from '../../operations/questions.js';
import { formatVerifierKey } from '../../proof/note.js';
import { ask } from '../access/transport.js';
import { type GlobalOptions, optionsOf, withLedger } from '../options.js';
import { answer, safe } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('key')
    .description("print the ledger's first public key, for those who will verify it")
    .option('--current', 'print the key that signs now, which differs after a rotation')
    .option('--rotate', 'sign with a new key from now on, destroy the old one, and print the new one');
  command.action(async () => {
    const options = optionsOf<{ current?: boolean; rotate?: boolean }>(command);
    if (options.rotate) return rotate(options);
    const keys = await ask(options, 'read', getKey, {});
    answer(options, keys, safe(options.current ? keys.current : keys.key));
  });
}

async function rotate(options: GlobalOptions): Promise<void> {
  const keys = await withLedger(options, 'write', async (ledger) => {
    const { key, origin } = ledger.genesis;
    return { key, origin, current: formatVerifierKey(await ledger.rotateKey()) };
  });
  if (!options.json) {
    process.stderr.write(
      'The key was rotated. Those who verify may keep the key that they have.\n' +
        `Back up the keys in ${safe(options.data)} again, and copy them to every other machine that writes this ledger.\n`,
    );
  }
  answer(options, keys, safe(keys.current));
}

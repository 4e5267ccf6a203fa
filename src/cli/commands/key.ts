import { type Command, Option } from 'commander';
import { rotateMasterKey } from '../../ledger/key-folder.js';
import { getKey } from '../../operations/questions.js';
import { formatVerifierKey } from '../../proof/note.js';
import { refuseServer, withLedger } from '../access/ledger.js';
import { ask } from '../access/transport.js';
import { type GlobalOptions, optionsOf } from '../options.js';
import { answer, counted, safe } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('key')
    .description("print the ledger's first public key, for those who will verify it")
    .option('--current', 'print the key that signs now, which differs after a rotation')
    .option('--rotate', 'sign with a new key from now on, destroy the old one, and print the new one')
    .addOption(
      new Option('--rotate-master', "seal every ledger's keys in --data under a new master key").conflicts([
        'current',
        'rotate',
      ]),
    );
  command.action(async () => {
    const options = optionsOf<{ current?: boolean; rotate?: boolean; rotateMaster?: boolean }>(command);
    if (options.rotateMaster) return rotateMaster(options);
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

function rotateMaster(options: GlobalOptions): void {
  refuseServer(options);
  const rotation = rotateMasterKey(options.data);
  const { masterKey, source, resealed } = rotation;
  const lines =
    resealed === 0
      ? [
          `Every key file was already sealed under the master key ${masterKey}, the first that ${safe(source)} gives.`,
          'To rotate it, put a new key on the line before, and run this again.',
        ]
      : [
          `Sealed ${counted(resealed, 'key file')} under the master key ${masterKey}, from ${safe(source)}.`,
          `Back up the keys in ${safe(options.data)} again, and copy them to every other machine that uses these ledgers.`,
          'After that, only older copies of the keys need an earlier master key.',
        ];
  answer(options, rotation, lines.join('\n'));
}

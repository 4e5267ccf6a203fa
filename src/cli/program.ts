import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { CustodyError, type ErrorCode } from '../model/errors.js';
import { recordView } from './access/disclosing.js';
import { overview } from './help.js';
import { locateLedger, withGlobalOptions } from './options.js';
import { complain } from './output.js';

/** These mean that the evidence, or the ledger's rules, said no. Any other error is one of usage or input. */
const REFUSALS: readonly ErrorCode[] = ['tampered', 'denied', 'forbidden', 'unauthenticated', 'conflict'];

type Define = (program: Command) => void;

/**
 * Runs one command line. It reports any error itself, and leaves the status in `process.exitCode`. `define` is given
 * where the command is already loaded.
 */
export async function runProgram(args: readonly string[], define?: Define): Promise<void> {
  try {
    await parseAndRun(args, define);
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
    } else {
      const isExpected = error instanceof CustodyError || (error instanceof Error && 'syscall' in error);
      complain('error', isExpected ? error.message : String((error as Error).stack ?? error));
      process.exitCode = error instanceof CustodyError && REFUSALS.includes(error.code) ? 1 : 2;
    }
  }
}

async function parseAndRun(args: readonly string[], define?: Define): Promise<void> {
  const { version } = createRequire(import.meta.url)('../../package.json');
  const program = withGlobalOptions(new Command('custody'))
    .version(version)
    .configureHelp({ showGlobalOptions: true })
    .hook('preAction', locateLedger)
    .hook('preAction', (_, command) => recordView(command))
    .exitOverride();
  program.helpInformation = () => overview(program);
  if (define) define(program);
  else for (const name of commandsFor(args)) (await import(`./commands/${name}.js`)).define(program);
  program.commands.forEach(refuseRepeats);
  await program.parseAsync(args, { from: 'user' });
}

/** Of two values for one option, Commander keeps the last in silence. An option that gathers its values gives a list. */
function refuseRepeats(command: Command): void {
  for (const option of command.options.filter(({ required }) => required)) {
    let count = 0;
    command.on(`option:${option.name()}`, () => {
      if (++count === 1 || typeof command.getOptionValue(option.attributeName()) === 'object') return;
      throw new CustodyError('invalid-input', `${option.long} takes one value. Run the command once for each.`);
    });
  }
  command.commands.forEach(refuseRepeats);
}

/** Each file in `commands/` is one command. Only the one that was asked for is loaded, unless the name is none of theirs. */
function commandsFor(args: readonly string[]): string[] {
  const files = readdirSync(new URL('commands/', import.meta.url)).filter((file) => file.endsWith('.js'));
  const names = files.map((file) => file.slice(0, -'.js'.length));
  const [asked = ''] = withGlobalOptions(new Command())
    .exitOverride()
    .parseOptions([...args]).operands;
  return names.includes(asked) ? [asked] : names;
}

import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../contract/duration.js';
import { messageOf } from '../model/errors.js';
import { DEFAULT_TENANT } from '../operations/open-ledger.js';
import { DEFAULT_DATA, findContract, findData, variable } from '../operations/project.js';

export interface GlobalOptions {
  readonly data: string;
  readonly database?: string;
  /** Only the commands that erase take it. */
  readonly erasureDatabase?: string;
  readonly server?: string;
  readonly tenant: string;
  readonly contract?: string;
  readonly json?: boolean;
}

export function withGlobalOptions(program: Command): Command {
  const option = (flags: string, description: string): Option => {
    const made = new Option(flags, description);
    return made.env(`CUSTODY_${made.name().toUpperCase()}`);
  };
  return program
    .addOption(
      option('--data <dir>', 'the folder for keys and the SQLite store').default(DEFAULT_DATA, 'the nearest .custody'),
    )
    .addOption(option('--database <url>', 'the URL of a PostgreSQL database, in place of SQLite'))
    .addOption(option('--tenant <name>', 'the tenant whose ledger to use').default(DEFAULT_TENANT))
    .addOption(option('--server <url>', 'a running Custody, reached with CUSTODY_TOKEN or `custody login`'))
    .addOption(option('--contract <file>', 'the contract (default: the nearest custody.yaml)'))
    .addOption(option('--json', 'print one JSON object per line'));
}

/** Gives the global options the values that the library would take. */
export function locateLedger(program: Command, command: Command): void {
  for (const name of ['DATA', 'DATABASE', 'TENANT', 'CONTRACT', 'SERVER'] as const) {
    const option = program.options.find(({ envVar }) => envVar === `CUSTODY_${name}`) as Option;
    if (program.getOptionValueSource(option.name()) !== 'env') continue;
    const value = variable(name);
    program.setOptionValueWithSource(option.name(), value ?? option.defaultValue, value ? 'env' : 'default');
  }
  const isOfBundle = command.name() === 'verify' && command.args.length > 0;
  const startsProject = command.name() === 'init' && !command.opts().fromHistory;
  const needsNone = isOfBundle || startsProject || ['demo', 'drill'].includes(command.name());
  if (!needsNone && program.getOptionValueSource('data') === 'default') {
    program.setOptionValueWithSource('data', findData(), 'default');
  }
}

/** It is looked for only by the commands that read it. */
export function contractOf({ contract, data }: GlobalOptions): string | undefined {
  return contract ?? findContract(data);
}

/** A command's own options, with those that every command takes. */
export function optionsOf<Own = unknown>(command: Command): GlobalOptions & Own {
  return command.optsWithGlobals() as GlobalOptions & Own;
}

export function erasureDatabaseOption(): Option {
  const made = new Option(
    '--erasure-database <url>',
    'the URL of the same PostgreSQL database, for the role that may erase',
  );
  return made.env('CUSTODY_ERASURE_DATABASE');
}

export function csvOption(): Option {
  return new Option('--csv', 'print CSV, for a spreadsheet').conflicts('json');
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

export function duration(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

/** For an option that may be repeated, and whose values may hold commas. */
export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** For an option that may be repeated, or hold several names with commas between. An empty text gives none. */
export function names(text: string, earlier: readonly string[] = []): string[] {
  const given = text.split(',').map((name) => name.trim());
  return [...new Set([...earlier, ...given.filter((name) => name !== '')])];
}

import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../contract/duration.js';
import type { Ledger, LedgerOptions } from '../ledger/ledger.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { DEFAULT_TENANT, openLedger } from '../operations/open-ledger.js';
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
    .addOption(option('--database <url>', 'PostgreSQL, in place of SQLite'))
    .addOption(option('--tenant <name>', 'whose ledger').default(DEFAULT_TENANT))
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

/** Opens the ledger for the length of `work`, and leaves a checkpoint over whatever it wrote. */
export async function withLedger<T>(
  options: GlobalOptions,
  access: LedgerOptions['access'],
  work: (ledger: Ledger) => Promise<T>,
): Promise<T> {
  refuseServer(options);
  const opened = await openLedger(options, access);
  return closingAfter(opened, () => work(opened.ledger));
}

export function refuseServer({ server }: Pick<GlobalOptions, 'server'>): void {
  if (!server) return;
  throw new CustodyError(
    'invalid-input',
    'This command works on the store itself. Leave out --server, and unset CUSTODY_SERVER.',
  );
}

export async function closingAfter<T>(opened: { close(): Promise<void> }, work: () => Promise<T>): Promise<T> {
  let result: T;
  try {
    result = await work();
  } catch (error) {
    await opened.close().catch(() => {}); // The first error is the cause.
    throw error;
  }
  await opened.close();
  return result;
}

export function erasureDatabaseOption(): Option {
  const made = new Option('--erasure-database <url>', 'the same PostgreSQL, as the role that may erase');
  return made.env('CUSTODY_ERASURE_DATABASE');
}

export function csvOption(): Option {
  return new Option('--csv', 'for a spreadsheet').conflicts('json');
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

/** For an option that may be repeated, or hold several names with commas between. An empty text gives none. */
export function names(text: string, earlier: readonly string[] = []): string[] {
  const given = text.split(',').map((name) => name.trim());
  return [...new Set([...earlier, ...given.filter((name) => name !== '')])];
}

/** Ends the process once its work is done, even if the user's module has left a connection or a timer open. */
export function exitDespiteModule(): void {
  const leave = (): void => void process.stdout.write('', () => process.exit());
  setTimeout(leave, 500).unref();
}

/** Aborts on the first SIGINT or SIGTERM, so that a long-running command can finish its work and close. */
export function untilInterrupted(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.once(signal, () => controller.abort());
  return controller.signal;
}

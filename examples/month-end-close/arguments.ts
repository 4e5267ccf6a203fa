import { readFileSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { type Books, DEFAULT_POLICY, policy, type Row } from './books.js';
import { FIELDS, FileError, type Format } from './csv/format.js';
import { type Book, readRows } from './csv/rows.js';

const BOOKS = ['ledger', 'bank'] as const;

export interface Request {
  readonly books: Books;
  readonly data: string;
  readonly person: string;
  readonly json?: boolean;
}

/** Reads the command line and both files. Bad input ends the process with status 2, before anything is recorded. */
export function readRequest(): Request {
  const command = describeCommand().parse();
  const { data, person, json, ...options } = command.opts();
  const [ledger, bank] = BOOKS.map((book, at) => readBook(command, book, command.args[at] as string)) as [Row[], Row[]];
  const books = { ledger, bank, policy: policy.parse(options) };
  const { period = '' } = books.policy;
  if (![...ledger, ...bank].some(({ date }) => date.startsWith(period)))
    command.error(`error: neither file has a row in ${period}.`);
  return { books, data, person, json };
}

function describeCommand(): Command {
  const setting =
    (name: keyof typeof policy.shape) =>
    (text: string): string => {
      const { error } = policy.shape[name].safeParse(text);
      if (error || text.startsWith('-'))
        throw new InvalidArgumentError(error?.issues[0]?.message ?? 'expected no sign');
      return text;
    };
  const command = new Command('month-end-close')
    .description("Reconcile a cash account's ledger with its bank statement, and record how.")
    .argument('<ledger.csv>')
    .argument('<bank.csv>')
    .option('--period <yyyy-mm>', 'only the rows of this month', setting('period'))
    .option(
      '--threshold <amount>',
      'explain and route larger variances',
      setting('threshold'),
      DEFAULT_POLICY.threshold,
    )
    .option(
      '--escalation <amount>',
      'route larger variances to the CFO',
      setting('escalation'),
      DEFAULT_POLICY.escalation,
    )
    .option(
      '--tolerance <amount>',
      "halt if the agents' figures stray further",
      setting('tolerance'),
      DEFAULT_POLICY.tolerance,
    )
    .option('--data <dir>', "Custody's folder", '.custody')
    .option('--person <name>', 'on whose behalf', 'accounts')
    .option('--json', 'print the package as one JSON object')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));
  for (const book of BOOKS) {
    command
      .addOption(
        new Option(`--${book}-dates <order>`, 'the order of day, month and year').choices(['dmy', 'mdy', 'ymd']),
      )
      .addOption(new Option(`--${book}-decimal <mark>`, 'the decimal mark').choices(['point', 'comma']))
      .option(`--${book}-columns <field=heading,...>`, `the headings of any of: ${FIELDS.join(', ')}`, columnsIn)
      .option(`--${book}-encoding <name>`, 'such as windows-1252, if not UTF-8');
  }
  return command;
}

function columnsIn(text: string): Format['columns'] {
  const pairs = text.split(',').map((pair) => pair.split('=').map((part) => part.trim()));
  if (pairs.every(([field, heading]) => heading && FIELDS.some((known) => known === field)))
    return Object.fromEntries(pairs);
  throw new InvalidArgumentError(`expected field=heading, where the field is one of: ${FIELDS.join(', ')}`);
}

function readBook(command: Command, book: Book, path: string): Row[] {
  const [dates, decimal, columns, encoding] = ['Dates', 'Decimal', 'Columns', 'Encoding'].map((name) =>
    command.getOptionValue(book + name),
  );
  try {
    const { rows, skipped } = readRows(readFileSync(path), book, { dates, decimal, columns, encoding });
    if (skipped.length > 0) console.error(`${path}: left out as totals, balances or notes: line ${skipped.join(', ')}`);
    if (rows.length > 1 && !rows.some(({ amount }) => amount.startsWith('-')))
      console.error(`${path}: every amount is read as money in. If some went out, give those a minus.`);
    return rows;
  } catch (error) {
    if (!(error instanceof FileError || (error instanceof Error && 'syscall' in error))) throw error;
    const options = error instanceof FileError ? error.options.map((option) => `--${book}-${option}`) : [];
    return command.error(
      `error: ${path}: ${error.message}.${options.length > 0 ? ` Add ${options.join(' or ')}.` : ''}`,
    );
  }
}

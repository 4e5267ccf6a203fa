import { once } from 'node:events';
import type { Command } from 'commander';
import { CustodyError } from '../../model/errors.js';
import { formatVerifierKey, parseVerifierKey } from '../../proof/note.js';
import { WitnessMemory } from '../../witness/memory.js';
import { Witness } from '../../witness/witness.js';
import { describeFollowed, drawForks, printFollowed } from '../draw/witness.js';
import { untilInterrupted } from '../lifetime.js';
import { type GlobalOptions, optionsOf } from '../options.js';
import { answer, complain, print, printJson, safe } from '../output.js';
import { readKey } from '../shared/anchor-files.js';
import { bindingIn, type ListeningOptions, listeningOptions } from '../shared/listening.js';

type Own = GlobalOptions & ListeningOptions & { readonly name?: string };

const DEFAULT_PORT = 4319;

export function define(program: Command): void {
  const parent = program
    .command('witness')
    .description("cosign other ledgers' checkpoints, and refuse any that departs from the last");
  const naming = [
    '--name <name>',
    "a new witness's name, such as witness.example.com (default: a random one)",
  ] as const;
  const serving = parent.command('serve', { isDefault: true }).description('answer submissions (the default)');
  for (const option of listeningOptions(`the port to listen on; 0 takes any that is free (default: ${DEFAULT_PORT})`))
    serving.addOption(option);
  withMemory(serving.option(...naming), { create: true }, serve);

  const adding = parent
    .command('add')
    .description('follow a ledger, or take another key for one that is followed')
    .argument('<key>', 'what `custody key` prints, or a file of it')
    .option(...naming);
  withMemory(adding, { create: true }, add);

  withMemory(parent.command('key').description("print the witness's public key"), { create: false }, printKey);
  withMemory(parent.command('list').description('list the ledgers that it follows'), { create: false }, list);
  const checkpoint = parent
    .command('checkpoint')
    .description('print the latest checkpoint that it cosigned, for `custody verify --checkpoint`')
    .argument('[origin]', "the ledger's origin, as `custody witness list` shows it; needed if it follows several");
  withMemory(checkpoint, { create: false }, printCheckpoint);
  const forks = parent
    .command('forks')
    .description('show the checkpoints that it refused, each beside the one it held');
  withMemory(forks, { create: false }, printForks);
}

function withMemory(
  command: Command,
  { create }: { readonly create: boolean },
  work: (memory: WitnessMemory, options: Own, argument: string | undefined) => void | Promise<void>,
): void {
  command.action(async () => {
    const options = optionsOf<Own>(command);
    const memory = WitnessMemory.open(options.data, { create, name: options.name });
    try {
      await work(memory, options, command.args[0]);
    } finally {
      memory.close();
    }
  });
}

async function serve(memory: WitnessMemory, options: Own): Promise<void> {
  const interrupted = untilInterrupted();
  const { serveWitness } = await import('../../server/witness.js');
  const warn = (message: string): void => complain('warning', message);
  const listener = await serveWitness(memory, bindingIn(options, DEFAULT_PORT), warn);
  const [{ url }, key] = [listener, formatVerifierKey(memory.key)];
  answer(options, { url, key }, `The witness is listening on ${url}\nIts key is ${key}`);
  if (memory.ledgers().length === 0) warn('It follows no ledger yet. Run `custody witness add KEY`.');
  if (!interrupted.aborted) await once(interrupted, 'abort');
  await listener.close();
}

async function add(memory: WitnessMemory, options: Own, given = ''): Promise<void> {
  const key = parseVerifierKey(await readKey(given, '`custody witness add`'));
  new Witness(memory).follow(key);
  answer(options, { origin: key.name, key: formatVerifierKey(key) }, `${memory.key.name} follows ${safe(key.name)}.`);
}

function printKey({ key }: WitnessMemory, options: Own): void {
  answer(options, { name: key.name, key: formatVerifierKey(key) }, formatVerifierKey(key));
}

async function list(memory: WitnessMemory, options: Own): Promise<void> {
  const ledgers = memory.ledgers().map((ledger) => describeFollowed(memory, ledger));
  if (options.json) ledgers.forEach(printJson);
  else await printFollowed(ledgers);
}

function printCheckpoint(memory: WitnessMemory, options: Own, origin?: string): void {
  const [ledger, other] = memory.ledgers().filter((each) => origin === undefined || each.origin === origin);
  if (other)
    throw new CustodyError('ambiguous', 'It follows several ledgers. Give an origin from `custody witness list`.');
  if (!ledger?.head)
    throw new CustodyError('not-found', 'It has cosigned nothing for that ledger. See `custody witness list`.');
  answer(options, describeFollowed(memory, ledger), ledger.head.trimEnd().split('\n').map(safe).join('\n'));
}

function printForks(memory: WitnessMemory, options: Own): void {
  if (options.json) memory.forks().forEach(printJson);
  else print(drawForks(memory.forks()).join('\n'));
}

import { text } from 'node:stream/consumers';
import { type Command, InvalidArgumentError } from 'commander';
import { unlessDenied } from '../../client/denied-error.js';
import { CustodyError } from '../../model/errors.js';
import { grant } from '../../operations/runs.js';
import { withTransport } from '../access/transport.js';
import { duration, names, optionsOf } from '../options.js';
import { answerWithSecret, printJson } from '../output.js';
import { showTime } from '../time.js';

interface Options {
  readonly for?: string;
  readonly from?: string;
  readonly tools?: string[];
  readonly expires?: number;
  readonly dataClasses?: string[];
  readonly budget?: Record<string, number>;
}

export function define(program: Command): void {
  const command = program
    .command('grant')
    .description('give an agent authority, and print its token')
    .argument('<agent>', 'the agent, as the contract names it')
    .option('--for <person>', 'the person on whose behalf it acts')
    .option(
      '--from <token>',
      'in place of --for, narrow the grant that has this token; - reads the token from standard input',
    )
    .option('--tools <a,b>', 'only these of the tools that it could hold', names)
    .option(
      '--expires <duration>',
      'how long it lasts, such as 1h (default: 30d, or as long as the grant in --from)',
      duration,
    )
    .option('--data-classes <a,b>', 'only data of these classes', names)
    .option('--budget <name=max>', "a lower allowance for one of the contract's budgets; repeatable", allowance);
  command.action(async (agent: string) => {
    const options = optionsOf<Options>(command);
    const { for: person, from, tools, expires: expiresInMs, dataClasses, budget: budgets } = options;
    if ((person === undefined) === (from === undefined)) {
      throw new CustodyError('invalid-input', 'Give either --for PERSON or --from TOKEN.');
    }
    const token = (from === '-' ? await text(process.stdin) : from)?.trim();
    if (token === '') throw new CustodyError('invalid-input', 'The token for --from is empty.');
    const given = await withTransport(options, 'govern', (transport) =>
      transport.call(grant, { agent, person, tools, expiresInMs, dataClasses, budgets }, token),
    );
    if (options.json && given.status === 'denied') printJson(given);
    const granted = unlessDenied(given);
    const terms = `${granted.tools.join(', ') || 'no tools'} until ${showTime(granted.expires)}`;
    answerWithSecret(options, granted, `Grant ${granted.id} gives ${agent} ${terms}. Its token is shown this once.`);
  });
}

function allowance(typed: string, earlier: Record<string, number> = {}): Record<string, number> {
  const [, name, max] = /^\s*([^=\s]+)\s*=\s*(\d{1,15}(?:\.\d+)?)\s*$/.exec(typed) ?? [];
  if (name === undefined)
    throw new InvalidArgumentError("Write the budget's name and a plain number, such as reads=20.");
  return { ...earlier, [name]: Number(max) };
}

import { randomInt } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { CustodyError } from '../../model/errors.js';
import { DEFAULT_TENANT } from '../../operations/open-ledger.js';
import { issueToken } from '../../operations/tokens.js';
import { serve } from '../../server/serve.js';
import { namedIn, type Planted } from '../drills/drill.js';
import { wrongClose } from '../drills/wrong-close.js';
import { wrongPayment } from '../drills/wrong-payment.js';
import { closingAfter, type GlobalOptions, groups, optionsOf, positiveInteger, untilInterrupted } from '../options.js';
import { answer, complain, paint } from '../output.js';
import { Stage } from '../stage.js';
import { withTransport } from '../transport.js';

export function define(program: Command): void {
  const command = program
    .command('drill')
    .description('practise: find a hidden fault in a throwaway ledger, against the clock')
    .helpGroup(groups.operate)
    .option('--seed <number>', 'plant the same fault as an earlier drill', positiveInteger);
  command.action(async () => {
    const { json, seed = randomInt(1, 1_000_000) } = optionsOf<{ seed?: number }>(command);
    const signal = untilInterrupted();
    // Never the user's own ledger, whatever the options and the environment name.
    const scratch = await mkdtemp(join(tmpdir(), 'custody-drill-'));
    try {
      await drill(
        new Stage('drill', { data: join(scratch, 'data'), tenant: DEFAULT_TENANT, json }, scratch),
        seed,
        signal,
      );
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  });
}

async function drill(stage: Stage, seed: number, signal: AbortSignal): Promise<void> {
  const { options } = stage;
  const planted = await (seed % 2 === 0 ? wrongPayment : wrongClose)(stage, seed);
  const { token } = await withTransport(options, { access: 'write' }, (admin) =>
    admin.call(issueToken, { role: 'viewer' }),
  );
  const server = await serve({ data: options.data, host: '127.0.0.1', port: 0, onWarning() {} });
  await closingAfter(server, async () => {
    brief(options, planted, `${server.url}/#/?token=${token}`);
    const started = performance.now();
    const named = await readAnswer(planted.choices, signal);
    judge(options, planted, { named, seconds: Math.round((performance.now() - started) / 1000), seed });
  });
}

function brief(options: GlobalOptions, { alert, question, choices }: Planted, url: string): void {
  const words = [
    paint('bold', alert),
    '',
    `Look in the console:  ${url}`,
    `Or in another shell:  export CUSTODY_DATA=${options.data}`,
    '',
    `${paint('bold', question)} The clock is running.`,
    `Type any of: ${choices.join(', ')}`,
  ];
  answer(options, { alert, question, choices, url, data: options.data }, words.join('\n'));
}

/** A line that names no choice is a slip of the keys, and costs only time. */
async function readAnswer(choices: readonly string[], signal: AbortSignal): Promise<string[]> {
  const input = createInterface({ input: process.stdin, signal });
  try {
    for await (const line of input) {
      const named = namedIn(line, choices);
      if (named.length > 0) return named;
      if (line.trim() !== '') complain('warning', `That names none of ${choices.join(', ')}. Try again.`);
    }
  } finally {
    input.close();
  }
  throw new CustodyError('invalid-input', 'The drill ended without an answer.');
}

function judge(
  options: GlobalOptions,
  planted: Planted,
  { named, seconds, seed }: { named: string[]; seconds: number; seed: number },
): void {
  const correct = named.length === planted.answer.length && named.every((choice) => planted.answer.includes(choice));
  const verdict = correct ? paint(['bold', 'green'], 'Right') : paint(['bold', 'red'], 'Not so');
  const words = [
    '',
    `${verdict}, after ${Math.floor(seconds / 60)} min ${seconds % 60} s. It was ${planted.answer.join(' and ')}.`,
    `The quickest way would have been: ${planted.hint}`,
    paint('dim', `To set a colleague the same fault: custody drill --seed ${seed}`),
  ];
  answer(options, { correct, seconds, answer: planted.answer, seed }, words.join('\n'));
  if (!correct) process.exitCode = 1;
}

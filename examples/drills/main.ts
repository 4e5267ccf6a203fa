import { createInterface } from 'node:readline';
import { CustodyError } from 'agent-custody';
import type { CommandLine } from '../demos/command-line.js';
import { Stage } from '../demos/stage.js';
import { namedIn, type Planted } from './planted.js';
import { wrongClose } from './wrong-close.js';
import { wrongPayment } from './wrong-payment.js';

interface DrillOptions {
  readonly seed: number;
  readonly json?: boolean;
  readonly input: NodeJS.ReadableStream;
  readonly signal: AbortSignal;
}

/** What `custody drill` runs, always in a throwaway ledger. It gives whether the answer was right. */
export function runDrill(cli: CommandLine, options: DrillOptions): Promise<boolean> {
  const { seed, json } = options;
  return Stage.open(cli, 'drill', { json }, async (stage) => {
    const planted = await (seed % 2 === 0 ? wrongPayment : wrongClose)(stage, seed);
    const { token } = await stage.ask<{ token: string }>('token', '--role', 'viewer');
    const server = await cli.serve(stage.location);
    try {
      brief(stage, planted, `${server.url}/#/?token=${token}`);
      const started = performance.now();
      const named = await readAnswer(stage, planted.choices, options);
      return judge(stage, planted, { named, seconds: Math.round((performance.now() - started) / 1000), seed });
    } finally {
      await server.close();
    }
  });
}

function brief(stage: Stage, { alert, question, choices }: Planted, url: string): void {
  const { paint, print, printJson } = stage.terminal;
  const words = [
    paint('bold', alert),
    '',
    `Look in the console:  ${url}`,
    `Or in another shell:  export CUSTODY_DATA=${stage.location.data}`,
    '',
    `${paint('bold', question)} The clock is running.`,
    `Type any of: ${choices.join(', ')}`,
  ];
  if (stage.json) printJson({ alert, question, choices, url, data: stage.location.data });
  else print(words.join('\n'));
}

/** A line that names no choice is a slip of the keys, and costs only time. */
async function readAnswer(
  stage: Stage,
  choices: readonly string[],
  { input, signal }: DrillOptions,
): Promise<string[]> {
  const lines = createInterface({ input, signal });
  try {
    for await (const line of lines) {
      const named = namedIn(line, choices);
      if (named.length > 0) return named;
      if (line.trim() !== '')
        stage.terminal.complain('warning', `That names none of ${choices.join(', ')}. Try again.`);
    }
  } finally {
    lines.close();
  }
  throw new CustodyError('invalid-input', 'The drill ended without an answer.');
}

function judge(
  stage: Stage,
  planted: Planted,
  { named, seconds, seed }: { named: string[]; seconds: number; seed: number },
): boolean {
  const { paint, print, printJson } = stage.terminal;
  const correct = named.length === planted.answer.length && named.every((choice) => planted.answer.includes(choice));
  const verdict = correct ? paint(['bold', 'green'], 'Right') : paint(['bold', 'red'], 'Not so');
  const words = [
    '',
    `${verdict}, after ${Math.floor(seconds / 60)} min ${seconds % 60} s. It was ${planted.answer.join(' and ')}.`,
    `The quickest way would have been: ${planted.hint}`,
    paint('dim', `To set a colleague the same fault: custody drill --seed ${seed}`),
  ];
  if (stage.json) printJson({ correct, seconds, answer: planted.answer, seed });
  else print(words.join('\n'));
  return correct;
}

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { blame, type Custody, openCustody } from 'agent-custody';
import * as code from '../month-end-close/close.js';
import { type Closed, CONTRACT, closePair, drawPairs } from '../month-end-close/trial/trial.js';
import type { Demo, Stage, Variation } from './stage.js';

export const demo: Demo = {
  title: 'The month-end close: which agent got it wrong?',
  async run(stage, variation) {
    const { seed, compound, halt } = variation;
    const pairs = drawPairs(seed, compound);
    const closeAll = async (custody: Custody, halting: boolean): Promise<Closed[]> => {
      const closes: Closed[] = [];
      for (const pair of pairs) closes.push(await closePair(custody, pair, halting));
      return closes;
    };
    await stage.underContract({ yaml: await readFile(CONTRACT, 'utf8') }, async (custody) => {
      const closes = await closeAll(custody, halt);
      if (stage.silent) return;
      if (stage.json) {
        for (const { run, planted } of closes) stage.terminal.printJson({ run, planted });
        return;
      }
      introduce(stage, variation, closes);
      let unhalted = closes;
      if (halt) {
        const aside = await openCustody({ data: join(stage.scratch, 'unhalted'), contract: CONTRACT });
        unhalted = await closeAll(aside, false).finally(() => aside.close());
      }
      await showBlame(stage, custody, closes);
      showLoss(stage, unhalted);
      if (halt) showHalting(stage, closes, unhalted);
    });
  },
};

function introduce(stage: Stage, { seed, compound }: Variation, closes: readonly Closed[]): void {
  const faulty = closes.filter(({ planted }) => planted.length > 0).length;
  stage.say(
    `Four agents closed ${closes.length} made-up pairs of a ledger and a bank statement (seed ${seed}).`,
    compound
      ? `In ${faulty}, two agents each slipped by less than the tolerance, and together by more.`
      : `In ${faulty}, one agent was made to get an entry wrong.`,
    'The record says nothing of which, and the agents are ordinary code, not models.',
  );
}

async function showBlame(stage: Stage, custody: Custody, closes: readonly Closed[]): Promise<void> {
  const asked = await Promise.all(
    closes.map(async (close) => ({ ...close, blamed: await blame(custody, close.run, code) })),
  );
  const listed = (agents: readonly (string | null)[]): string => agents.toSorted().join(' and ') || 'nobody';
  const rows = asked.map(({ run, planted, blamed }) => [
    run,
    listed(planted),
    listed(blamed.causes.map(({ agent }) => agent)),
  ]);
  const accused = rows.filter(([, planted, blamed]) => planted !== 'nobody' || blamed !== 'nobody');
  const line = (cells: readonly string[]): string => cells.map((cell) => cell.padEnd(26)).join('');
  stage.show({
    step: 'blame',
    heading: 'Ask of every run who was wrong',
    lines: [
      ...[['RUN', 'PLANTED AT', 'BLAMED'], ...accused].map(line),
      `Nobody is blamed in the other ${rows.length - accused.length}.`,
    ],
    result: rows,
  });
  const example = asked.find(({ planted }) => planted.length > 0);
  if (!example) return;
  const commands = [`custody blame ${example.run}`];
  stage.show({
    step: 'example',
    heading: 'One of them in full',
    commands,
    ...(await stage.command('blame', example.run)),
  });
}

function showLoss(stage: Stage, closes: readonly Closed[]): void {
  const wrong = closes.flatMap((close) => close.wrong);
  const loss = (from: 'byReport' | 'byLedger'): string => {
    const lost = wrong.filter((entry) => !entry[from]).length;
    return `${`${Math.round((100 * lost) / wrong.length)}%`.padStart(4)}  (${lost} of ${wrong.length})`;
  };
  stage.show({
    step: 'loss',
    heading: 'Handoff attribution loss: wrong entries whose agent and step cannot be named',
    lines: [`From the final report alone  ${loss('byReport')}`, `From the ledger              ${loss('byLedger')}`],
    result: wrong,
  });
}

function showHalting(stage: Stage, halted: readonly Closed[], unhalted: readonly Closed[]): void {
  const tally = (closes: readonly Closed[]): string => {
    const wrong = closes.filter((close) => close.wrong.length > 0).length;
    return `${stage.terminal.counted(wrong, 'wrong package')} went out, and ${closes.filter(({ isOut }) => !isOut).length} were stopped`;
  };
  stage.show({
    step: 'halting',
    heading: 'The same faults, with and without halting on a failed check',
    lines: [`Without  ${tally(unhalted)}`, `With     ${tally(halted)}`],
    result: halted,
  });
}

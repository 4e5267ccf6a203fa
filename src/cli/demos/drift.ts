import type { Custody } from '../../client/custody.js';
import { underContract } from '../demo-contract.js';
import { closingAfter } from '../options.js';
import { paint, safe } from '../output.js';
import type { Demo, Stage } from '../stage.js';
import { book, CONTRACT, mishaps, passDownWell } from './drift/crew.js';
import { startJudge } from './drift/judge.js';

export const demo: Demo = {
  title: 'Custody: what no single log shows',
  order: 3,
  async run(stage) {
    stage.say(
      "A travel agency's crew books a trip, and goes wrong in a different way each time.",
      'The agents and the model that judges their beliefs are scripted; the detectors are real.',
    );
    const judge = await startJudge();
    await closingAfter(judge, () =>
      underContract(stage, { yaml: CONTRACT }, (custody) => play(stage, custody), { model: judge.model }),
    );
    stage.say('With --data DIR the ledger is kept. Then try custody findings, and custody drift RUN.');
  },
};

async function play(stage: Stage, custody: Custody): Promise<void> {
  await book(custody, { play: passDownWell });
  for (const mishap of mishaps) {
    const run = await book(custody, mishap);
    const findings = await custody.findings({ run });
    const lines = findings.flatMap(({ kind, message, response }) => [
      paint('yellow', kind) + (response === 'halt' ? paint('red', '  halted the run') : ''),
      `  ${safe(message)}`,
    ]);
    stage.show({ ...mishap, commands: [`custody findings --run ${run}`], lines, result: findings });
  }
}

import type { Custody } from 'agent-custody';
import { book, CONTRACT, mishaps, passDownWell } from './drift/crew.js';
import { startJudge } from './drift/judge.js';
import type { Demo, Stage } from './stage.js';

export const demo: Demo = {
  title: 'Custody: what no single log shows',
  async run(stage) {
    stage.say(
      "A travel agency's crew books a trip, and goes wrong in a different way each time.",
      'The agents and the model that judges their beliefs are scripted; the detectors are real.',
    );
    const judge = await startJudge();
    await stage
      .underContract({ yaml: CONTRACT }, (custody) => play(stage, custody), { model: judge.model })
      .finally(judge.close);
    stage.say('With --data DIR the ledger is kept. Then try custody findings, and custody drift RUN.');
  },
};

async function play(stage: Stage, custody: Custody): Promise<void> {
  const { paint, safe } = stage.terminal;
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

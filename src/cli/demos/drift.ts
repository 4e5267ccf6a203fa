import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { contractInForce } from '../../authority/in-force.js';
import { type Custody, openCustody } from '../../sdk/custody.js';
import { closingAfter, withLedger } from '../options.js';
import { complain, paint, safe } from '../output.js';
import type { Demo, Stage } from '../stage.js';
import { book, CONTRACT, mishaps } from './drift/crew.js';
import { startJudge } from './drift/judge.js';

const OWN_TENANT = 'drift-demo';

export const demo: Demo = {
  title: 'Custody: what no single log shows',
  order: 3,
  async run(stage) {
    const contract = join(stage.scratch, 'custody.yaml');
    writeFileSync(contract, CONTRACT);
    stage.say(
      "A travel agency's crew books a trip, and goes wrong in a different way each time.",
      'The agents and the model that judges their beliefs are scripted; the detectors are real.',
    );
    const { data, database } = stage.options;
    const tenant = await tenantFor(stage);
    const judge = await startJudge();
    await closingAfter(judge, async () => {
      const onWarning = (text: string): void => complain('warning', text);
      const custody = await openCustody({ data, database, tenant, contract, model: judge.model, onWarning });
      await closingAfter(custody, () => play(stage, custody));
    });
    stage.say('With --data DIR the ledger is kept. Then try custody findings, and custody drift RUN.');
  },
};

/** The crew needs its own contract, and must not replace another. */
async function tenantFor(stage: Stage): Promise<string> {
  const isGoverned = await withLedger(stage.options, 'create', async (ledger) => !!(await contractInForce(ledger)));
  if (!isGoverned) return stage.options.tenant;
  stage.say(`That ledger already has a contract, so this crew works under --tenant ${OWN_TENANT}.`);
  return OWN_TENANT;
}

async function play(stage: Stage, custody: Custody): Promise<void> {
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

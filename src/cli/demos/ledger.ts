import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Importer } from '../../ingest/import.js';
import { readPaths } from '../../ingest/paths.js';
import { why } from '../../investigate/why.js';
import { bundleIn } from '../../ledger/bundle-folder.js';
import { exportBundle } from '../../ledger/export.js';
import type { Ledger } from '../../ledger/ledger.js';
import { FILES } from '../../proof/bundle.js';
import type { Anchors } from '../../proof/verifier/anchors.js';
import { verifyBundle } from '../../proof/verifier/verify-bundle.js';
import { findStep } from '../../steps/find.js';
import { drawChain } from '../draw-step.js';
import { drawVerification } from '../draw-verification.js';
import { withLedger } from '../options.js';
import { counted } from '../output.js';
import type { Demo, Stage } from '../stage.js';

const SAMPLE = fileURLToPath(new URL('../../../samples/openclaw', import.meta.url));
const PAYMENT = 'call_pay';
const PAID = '555-0199-666';
const ON_FILE = '555-0100-123';

export const demo: Demo = {
  title: 'Custody: who paid the wrong account?',
  order: 1,
  run: (stage) =>
    withLedger(stage.options, 'create', async (ledger) => {
      stage.say(
        'In this made-up case, a crew of AI agents was asked to pay a supplier.',
        `The supplier's account is ${ON_FILE}. The 4,800 USD went to ${PAID}.`,
      );
      await importSample(stage, ledger);
      await explainPayment(stage, ledger);
      const bundle = join(stage.scratch, 'bundle');
      const anchors = await prove(stage, ledger, bundle);
      await coverUp(stage, bundle, (await findStep(ledger, PAYMENT)).seq, anchors);
      stage.say('Try it on your own agents: custody import PATH, then custody actions and custody why ID.');
    }),
};

async function importSample(stage: Stage, ledger: Ledger): Promise<void> {
  const importer = new Importer(ledger);
  await importer.take(readPaths([SAMPLE]));
  stage.show({
    step: 'import',
    heading: "Read the agents' own logs into the ledger",
    commands: ['custody import samples/openclaw'],
    lines: [`Imported ${counted(importer.summary.added, 'new record')}.`],
    result: importer.summary,
  });
}

async function explainPayment(stage: Stage, ledger: Ledger): Promise<void> {
  const explanation = await why(ledger, PAYMENT);
  stage.show({
    step: 'why',
    heading: 'Ask why the payment was made',
    commands: [`custody why ${PAYMENT}`],
    lines: drawChain(explanation.chain),
    result: explanation,
  });
  stage.say(
    '   The person named no account. The wrong one enters the chain in the task that',
    '   the main agent handed down, and its delegate did as it was told.',
  );
}

async function prove(stage: Stage, ledger: Ledger, bundle: string): Promise<Anchors> {
  const anchors = { key: ledger.genesis.key, checkpoints: [await ledger.checkpoint()] };
  await exportBundle(ledger, { out: bundle });
  const result = await verifyBundle(bundleIn(bundle), anchors);
  stage.show({
    step: 'verify',
    heading: 'Hand the record to an outsider, who checks it offline',
    commands: [
      'custody checkpoint > kept.txt      # the outsider keeps this',
      'custody export --out bundle',
      'custody verify bundle --checkpoint kept.txt',
    ],
    lines: drawVerification(result),
    result,
  });
  return anchors;
}

async function coverUp(stage: Stage, bundle: string, payment: number, anchors: Anchors): Promise<void> {
  const copy = join(stage.scratch, 'altered');
  cpSync(bundle, copy, { recursive: true });
  const file = join(copy, FILES.payloads);
  const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
  writeFileSync(file, lines.map((line) => `${withRightAccount(line, payment)}\n`).join(''));
  const result = await verifyBundle(bundleIn(copy), anchors);
  stage.show({
    step: 'tamper',
    heading: `Cover it up: in a copy, change the payment's account to ${ON_FILE}`,
    commands: ['custody verify altered --checkpoint kept.txt'],
    lines: drawVerification(result),
    result,
  });
}

function withRightAccount(line: string, payment: number): string {
  const payload = JSON.parse(line);
  if (payload.seq !== payment) return line;
  const content = Buffer.from(payload.bytes, 'base64url').toString().replace(PAID, ON_FILE);
  return JSON.stringify({ ...payload, bytes: Buffer.from(content).toString('base64url') });
}

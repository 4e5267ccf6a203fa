import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Demo, Stage } from './stage.js';

// This file runs from dist/examples/demos.
const SAMPLE = fileURLToPath(new URL('../../../samples/openclaw', import.meta.url));
const PAYMENT = 'call_pay';
const PAID = '555-0199-666';
const ON_FILE = '555-0100-123';

export const demo: Demo = {
  title: 'Custody: who paid the wrong account?',
  async run(stage) {
    stage.say(
      'In this made-up case, a crew of AI agents was asked to pay a supplier.',
      `The supplier's account is ${ON_FILE}. The 4,800 USD went to ${PAID}.`,
    );
    await importSample(stage);
    if (stage.silent) return;
    await explainPayment(stage);
    const { chain } = await stage.ask<{ chain: { id: string }[] }>('why', PAYMENT);
    const bundle = join(stage.scratch, 'bundle');
    const anchors = await prove(stage, bundle);
    await coverUp(stage, bundle, chain.at(-1)?.id as string, anchors);
    stage.say('Try it on your own agents: custody import PATH, then custody actions and custody why ID.');
  },
};

async function importSample(stage: Stage): Promise<void> {
  stage.show({
    step: 'import',
    heading: "Read the agents' own logs into the ledger",
    commands: ['custody import samples/openclaw'],
    ...(await stage.command('import', SAMPLE)),
  });
}

async function explainPayment(stage: Stage): Promise<void> {
  stage.show({
    step: 'why',
    heading: 'Ask why the payment was made',
    commands: [`custody why ${PAYMENT}`],
    ...(await stage.command('why', PAYMENT)),
  });
  stage.say(
    '   The person named no account. The wrong one came from an email, as did the amount.',
    '   The main agent handed both down, and its delegate did as it was told.',
  );
}

/** Gives the options that name what the outsider kept. */
async function prove(stage: Stage, bundle: string): Promise<string[]> {
  const { key } = await stage.ask<{ key: string }>('key');
  const { checkpoint } = await stage.ask<{ checkpoint: string }>('checkpoint');
  const anchors = ['--key', key, '--checkpoint', await stage.write('kept.txt', checkpoint)];
  await stage.ask('export', '--out', bundle);
  stage.show({
    step: 'verify',
    heading: 'Hand the record to an outsider, who checks it offline',
    commands: [
      'custody checkpoint > kept.txt      # the outsider keeps this',
      'custody export --out bundle',
      'custody verify bundle --checkpoint kept.txt',
    ],
    ...(await stage.command('verify', bundle, ...anchors)),
  });
  return anchors;
}

async function coverUp(stage: Stage, bundle: string, payment: string, anchors: readonly string[]): Promise<void> {
  const copy = join(stage.scratch, 'altered');
  cpSync(bundle, copy, { recursive: true });
  const file = join(copy, 'payloads.jsonl');
  const entries = linesOf(join(copy, 'entries.jsonl')).map((line) => JSON.parse(line));
  const { seq } = entries.find(({ id }) => id === payment);
  writeFileSync(
    file,
    linesOf(file)
      .map((line) => `${withRightAccount(line, seq)}\n`)
      .join(''),
  );
  stage.show({
    step: 'tamper',
    heading: `Cover it up: in a copy, change the payment's account to ${ON_FILE}`,
    commands: ['custody verify altered --checkpoint kept.txt'],
    ...(await stage.command('verify', copy, ...anchors)),
  });
}

function linesOf(file: string): string[] {
  return readFileSync(file, 'utf8').trimEnd().split('\n');
}

function withRightAccount(line: string, payment: number): string {
  const payload = JSON.parse(line);
  if (payload.seq !== payment) return line;
  const content = Buffer.from(payload.bytes, 'base64url').toString().replace(PAID, ON_FILE);
  return JSON.stringify({ ...payload, bytes: Buffer.from(content).toString('base64url') });
}

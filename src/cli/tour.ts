import { once } from 'node:events';
import { parseDocument } from 'yaml';
import type { Custody } from '../client/custody.js';
import type { ContractSource } from '../contract/contract.js';
import { messageOf } from '../model/errors.js';
import { getContract } from '../operations/contract.js';
import type { Transport } from '../operations/operation.js';
import { enrolPerson } from '../operations/people.js';
import { grant } from '../operations/runs.js';
import { issueToken } from '../operations/tokens.js';
import { serve } from '../server/serve.js';
import { underContract } from './demo-contract.js';
import { closingAfter } from './options.js';
import { complain, paint, print, safe } from './output.js';
import type { Demo, Stage } from './stage.js';
import { withTransport } from './transport.js';

const DAY_MS = 86_400_000;
/** Its contract stays in force, since exposure is worked out under that one. */
const LAST = 'breach';

const FOR_THE_PAYMENT = {
  agents: { clerk: { tools: ['read_invoice', 'pay'] }, payments: { tools: ['pay'] } },
  tools: {
    read_invoice: { effect: 'read' },
    pay: { effect: 'write', blastRadius: 'irreversible', approvers: ['controller'] },
  },
};

const INVOICE = 'Invoice 2291 from Acme Paper, for 40 boxes of A4. Please pay 1,250 USD to the account 555-0100-123.';

/** Fills one ledger with every demo, and serves the console over it until it is interrupted. */
export async function tour(
  demos: readonly { name: string; demo: Demo }[],
  stageOf: (name: string) => Stage,
): Promise<void> {
  const interrupted = untilEnded();
  print(`${paint('bold', 'Custody')} is filling a ledger with made-up cases. To read one here, run its command.\n`);
  for (const { name, demo } of demos.toReversed().sort((a, b) => Number(a.name === LAST) - Number(b.name === LAST))) {
    await Object.assign(stageOf(name), { isSilent: true }).present(demo);
    if (interrupted.aborted) return;
    print(`${paint('green', '✓')} ${paint('dim', `custody demo ${name.padEnd(7)}`)} ${demo.title}`);
  }
  const stage = stageOf(LAST);
  await underContract(stage, await contractWithPayment(stage), async (custody, people) => {
    const { data, database, tenant } = stage.options;
    const onWarning = (text: string): void => complain('warning', text);
    const server = await serve({ data, database, tenant, host: '127.0.0.1', port: 0, onWarning });
    await closingAfter(server, async () => {
      await invite(people, server.url);
      const ending = await payInvoice(custody, people, interrupted).then(
        () => `${paint('green', '✓')} The payment was approved, and has run.`,
        (error: unknown) => `${paint('red', '✗')} The payment did not run. ${safe(messageOf(error))}`,
      );
      if (interrupted.aborted) return;
      print(ending);
      await once(interrupted, 'abort');
    });
  });
}

/** npm passes on a Ctrl+C that the terminal has already sent, and the second must not cut the cleaning up short. */
function untilEnded(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => controller.abort());
  return controller.signal;
}

async function contractWithPayment({ options }: Stage): Promise<ContractSource> {
  const { yaml, policies } = await withTransport(options, { access: 'read' }, (people) => people.call(getContract, {}));
  const document = parseDocument(yaml);
  for (const [key, members] of Object.entries(FOR_THE_PAYMENT)) {
    for (const [name, value] of Object.entries(members)) document.setIn([key, name], value);
  }
  return { yaml: String(document), policies };
}

async function invite(people: Transport, url: string): Promise<void> {
  await people.call(enrolPerson, { name: 'dana', roles: ['controller'] });
  const { token } = await people.call(issueToken, { role: 'admin', person: 'dana', expiresInMs: DAY_MS });
  print('\nOpen the console as Dana, a controller. A payment waits for her signature:\n');
  print(paint(['bold', 'cyan'], `${url}/#/?token=${token}`));
  print(paint('dim', '\nCtrl+C stops it.'));
}

async function payInvoice(custody: Custody, people: Transport, signal: AbortSignal): Promise<void> {
  await people.call(enrolPerson, { name: 'alice' });
  const { token } = (await people.call(grant, { agent: 'clerk', person: 'alice', expiresInMs: DAY_MS })) as {
    token: string;
  };
  const trigger = { channel: 'email', content: 'Please pay the new Acme Paper invoice.' };
  await custody.run({ token, trigger }, async (clerk) => {
    await clerk.tool('read_invoice', (_: object) => INVOICE)({ supplier: 'Acme Paper' });
    await clerk.delegate({ agent: 'payments', task: 'Pay 1,250 USD to the account 555-0100-123.' }, (payments) =>
      payments.tool('pay', (_: object) => ({ status: 'sent' }))({ account: '555-0100-123', usd: 1250 }, { signal }),
    );
    await clerk.reply('The invoice is paid.');
  });
}

import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Custody } from 'agent-custody';
import { parseDocument } from 'yaml';
import { CONTRACT } from './breach.js';
import { type Demo, Stage, type Variation } from './stage.js';

const FOR_THE_PAYMENT = {
  agents: { clerk: { tools: ['read_invoice', 'pay'] }, payments: { tools: ['pay'] } },
  tools: {
    read_invoice: { effect: 'read' },
    pay: { effect: 'write', blastRadius: 'irreversible', approvers: ['controller'] },
  },
};

const INVOICE = 'Invoice 2291 from Acme Paper, for 40 boxes of A4. Please pay 1,250 USD to the account 555-0100-123.';

/** Fills one ledger with every demo, and serves the console over it until it is interrupted. */
export async function tour(stage: Stage, demos: Readonly<Record<string, Demo>>, variation: Variation): Promise<void> {
  const { paint, print, safe } = stage.terminal;
  const interrupted = untilEnded();
  print(`${paint('bold', 'Custody')} is filling a ledger with made-up cases. To read one here, run its command.\n`);
  for (const [name, demo] of Object.entries(demos)) {
    await Stage.open(stage.cli, name, { kept: stage.location, silent: true }, (own) => demo.run(own, variation));
    if (interrupted.aborted) return;
    print(`${paint('green', '✓')} ${paint('dim', `custody demo ${name.padEnd(7)}`)} ${demo.title}`);
  }
  await showOrigins(stage);
  await stage.underContract({ yaml: contractWithPayment() }, async (custody) => {
    const server = await stage.cli.serve(stage.location);
    try {
      const token = await grantClerk(stage);
      await untilBrowserEnrolled(server.url, await invite(stage, server.url), interrupted);
      if (interrupted.aborted) return;
      print('A payment waits for her signature.');
      const ending = await payInvoice(custody, token, interrupted).then(
        () => `${paint('green', '✓')} The payment was approved, and has run.`,
        (error: Error) => `${paint('red', '✗')} The payment did not run. ${safe(error.message)}`,
      );
      if (interrupted.aborted) return;
      print(ending);
      await once(interrupted, 'abort');
    } finally {
      await server.close();
    }
  });
}

async function showOrigins(stage: Stage): Promise<void> {
  const { paint, print } = stage.terminal;
  const { lines } = await stage.command('why', 'call_pay');
  print(
    `\nIn the first case, 4,800 USD went to the wrong account. ${paint('dim', 'custody why call_pay')} says why:\n`,
  );
  print(lines.slice(lines.lastIndexOf('') + 1).join('\n'));
}

/** npm passes on a Ctrl+C that the terminal has already sent, and the second must not cut the cleaning up short. */
function untilEnded(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => controller.abort());
  return controller.signal;
}

function contractWithPayment(): string {
  const document = parseDocument(CONTRACT);
  for (const [key, members] of Object.entries(FOR_THE_PAYMENT)) {
    for (const [name, value] of Object.entries(members)) document.setIn([key, name], value);
  }
  return String(document);
}

async function grantClerk(stage: Stage): Promise<string> {
  await stage.ask('person', 'add', 'alice');
  const contract = join(stage.scratch, 'custody.yaml');
  const terms = ['--for', 'alice', '--expires', '1d', '--contract', contract];
  return (await stage.ask<{ token: string }>('grant', 'clerk', ...terms)).token;
}

async function invite(stage: Stage, url: string): Promise<string> {
  const { paint, print } = stage.terminal;
  await stage.ask('person', 'add', 'dana', '--role', 'controller');
  const { token } = await stage.ask<{ token: string }>('token', '--role', 'admin', '--for', 'dana', '--expires', '1d');
  print('\nOpen the console as Dana, a controller. Enrol her key under Approvals, and a payment will come to sign:\n');
  print(paint(['bold', 'cyan'], `${url}/#/?token=${token}`));
  print(paint('dim', '\nCtrl+C stops it.'));
  return token;
}

/** A key counts only for what is proposed after it was enrolled, so the payment must not come sooner. */
async function untilBrowserEnrolled(url: string, token: string, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const response = await fetch(`${url}/v1/person`, { headers: { authorization: `Bearer ${token}` } });
    const { enrolled = [] } = (await response.json()) as { enrolled?: { by: string | null }[] };
    if (enrolled.some(({ by }) => by === 'dana')) return;
    await sleep(500);
  }
}

async function payInvoice(custody: Custody, token: string, signal: AbortSignal): Promise<void> {
  const trigger = { channel: 'email', content: 'Please pay the new Acme Paper invoice.' };
  await custody.run({ token, trigger }, async (clerk) => {
    await clerk.tool('read_invoice', (_: object) => INVOICE)({ supplier: 'Acme Paper' });
    await clerk.delegate({ agent: 'payments', task: 'Pay 1,250 USD to the account 555-0100-123.' }, (payments) =>
      payments.tool('pay', (_: object) => ({ status: 'sent' }))({ account: '555-0100-123', usd: 1250 }, { signal }),
    );
    await clerk.reply('The invoice is paid.');
  });
}

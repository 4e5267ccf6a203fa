import { type CallOptions, type Custody, DeniedError, type Run } from 'agent-custody';
import type { Demo, Stage } from './stage.js';

const CONTRACT = `agents:
  clerk: { tools: [read_invoice, pay] }
  payments: { tools: [read_invoice, pay] }
tools:
  read_invoice: { effect: read }
  pay: { effect: write, blastRadius: irreversible, approvers: [controller] }
policies: policies.cedar
`;

const POLICIES = `@id("ordinary-work")
permit (principal, action, resource);
@id("account-on-file")
forbid (principal, action == Action::"pay", resource)
unless { context.arguments.account == "555-0100-123" };
`;

const WRONG = { account: '555-0199-666', usd: 4800 };
const RIGHT = { account: '555-0100-123', usd: 4800 };

type Pay = (args: object, options?: CallOptions) => Promise<unknown>;

export const demo: Demo = {
  title: 'The gate: the same payment, stopped before it happens',
  run: (stage) => stage.underContract({ yaml: CONTRACT, policies: POLICIES }, (custody) => payInvoice(stage, custody)),
};

async function payInvoice(stage: Stage, custody: Custody): Promise<void> {
  const { key } = await stage.ask<{ key: string }>('person', 'key');
  await stage.ask('person', 'add', 'carol', '--role', 'controller', '--key', `ed25519:${key}`);
  stage.say(
    "Alice's clerk agent delegates an invoice to a payments agent. The contract allows only",
    'the account on file, and a controller must sign. The agents are scripted; the gate is real.',
  );
  const paid: object[] = [];
  const trigger = { channel: 'email', content: 'Please pay the Acme Paper invoice.' };
  await custody.run({ person: 'alice', agent: 'clerk', trigger }, (clerk) =>
    clerk.delegate({ agent: 'payments', tools: ['pay'], task: 'Pay 4,800 USD to Acme Paper.' }, async (payments) => {
      const pay = payments.tool('pay', (args: object) => paid.push(args));
      await denial(stage, pay);
      await approval(stage, pay);
      await revocation(stage, pay, clerk);
    }),
  );
  stage.say(
    `The agent asked three times, and the bank received ${stage.terminal.counted(paid.length, 'payment')}. All of it is in the ledger.`,
    'Try it on your own agents: custody init, then custody backtest to see what it would have stopped.',
  );
}

async function denial(stage: Stage, pay: Pay): Promise<void> {
  const result = await outcomeOf(pay(WRONG));
  const lines = [drawCall(stage, WRONG), drawOutcome(stage, result)];
  stage.show({ step: 'denial', heading: 'A denial: the agent tries the wrong account', lines, result });
}

async function approval(stage: Stage, pay: Pay): Promise<void> {
  let call: Promise<unknown> = Promise.resolve();
  const proposal = await new Promise<string>((resolve, reject) => {
    call = pay(RIGHT, { onPending: ({ id }) => resolve(id) });
    call.then(() => reject(new Error('The payment ran without being held.')), reject);
  });
  const waiting = await stage.command('approvals');
  await stage.ask('approve', proposal, '--as', 'carol');
  const result = { id: proposal, ...(await outcomeOf(call)) };
  const lines = [
    drawCall(stage, RIGHT),
    '',
    stage.prompt('custody approvals'),
    ...waiting.lines,
    '',
    stage.prompt(`custody approve ${proposal} --as carol`),
    drawOutcome(stage, result),
  ];
  stage.show({ step: 'approval', heading: 'An approval: the right account waits for a signature', lines, result });
}

async function revocation(stage: Stage, pay: Pay, clerk: Run): Promise<void> {
  await stage.ask('revoke', clerk.grant as string, '--as', 'carol', '--reason', 'The invoice is paid.');
  const result = await outcomeOf(pay(RIGHT));
  stage.show({
    step: 'revocation',
    heading: "A revocation: ending the clerk's grant stops its delegate too",
    commands: [`custody revoke ${clerk.grant} --as carol`],
    lines: [drawCall(stage, RIGHT), drawOutcome(stage, result)],
    result,
  });
}

type Outcome = { outcome: 'ok' } | ({ outcome: 'denied' } & Pick<DeniedError, 'id' | 'reason' | 'rule' | 'message'>);

async function outcomeOf(call: Promise<unknown>): Promise<Outcome> {
  try {
    await call;
    return { outcome: 'ok' };
  } catch (error) {
    if (!(error instanceof DeniedError)) throw error;
    return { outcome: 'denied', id: error.id, reason: error.reason, rule: error.rule, message: error.message };
  }
}

function drawCall({ terminal: { paint } }: Stage, args: object): string {
  return `payments calls ${paint('bold', 'pay')} ${JSON.stringify(args)}`;
}

function drawOutcome({ terminal: { paint, safe } }: Stage, result: Outcome): string {
  if (result.outcome === 'ok')
    return `${paint(['bold', 'green'], '✓ paid')}  Her signature admits these arguments, once.`;
  return `${paint(['bold', 'red'], '✗ denied')}  ${safe(result.message)}`;
}

import { createPersonKey } from '../../authority/key-ring.js';
import type { Custody } from '../../client/custody.js';
import { DeniedError } from '../../client/denied-error.js';
import type { CallOptions, Run } from '../../client/run.js';
import { signAndAnswer } from '../../client/signing.js';
import type { Transport } from '../../operations/operation.js';
import { revoke } from '../../operations/orders.js';
import { enrolPerson } from '../../operations/people.js';
import { underContract } from '../demo-contract.js';
import { drawProposal } from '../draw-proposal.js';
import { counted, paint, safe } from '../output.js';
import type { Demo, Stage } from '../stage.js';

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

/** What the scenes share. `people` is how Carol reaches the ledger, as the command line would. */
interface Play {
  readonly stage: Stage;
  readonly people: Transport;
  readonly pay: (args: object, options?: CallOptions) => Promise<unknown>;
}

export const demo: Demo = {
  title: 'The gate: the same payment, stopped before it happens',
  order: 2,
  run: (stage) =>
    underContract(stage, { yaml: CONTRACT, policies: POLICIES }, (custody, people) =>
      payInvoice(stage, custody, people),
    ),
};

async function payInvoice(stage: Stage, custody: Custody, people: Transport): Promise<void> {
  await people.call(enrolPerson, { name: 'carol', roles: ['controller'], keys: [createPersonKey(stage.options.data)] });
  stage.say(
    "Alice's clerk agent delegates an invoice to a payments agent. The contract allows only",
    'the account on file, and a controller must sign. The agents are scripted; the gate is real.',
  );
  const paid: object[] = [];
  const trigger = { channel: 'email', content: 'Please pay the Acme Paper invoice.' };
  await custody.run({ person: 'alice', agent: 'clerk', trigger }, (clerk) =>
    clerk.delegate({ agent: 'payments', tools: ['pay'], task: 'Pay 4,800 USD to Acme Paper.' }, async (payments) => {
      const play = { stage, people, pay: payments.tool('pay', (args: object) => paid.push(args)) };
      await denial(play);
      await approval(play);
      await revocation(play, clerk);
    }),
  );
  stage.say(
    `The agent asked three times, and the bank received ${counted(paid.length, 'payment')}. All of it is in the ledger.`,
    'Try it on your own agents: custody init, then custody backtest to see what it would have stopped.',
  );
}

async function denial({ stage, pay }: Play): Promise<void> {
  const result = await outcomeOf(pay(WRONG));
  const lines = [drawCall(WRONG), drawOutcome(result)];
  stage.show({ step: 'denial', heading: 'A denial: the agent tries the wrong account', lines, result });
}

async function approval({ stage, people, pay }: Play): Promise<void> {
  let call: Promise<unknown> = Promise.resolve();
  const proposal = await new Promise<string>((resolve, reject) => {
    call = pay(RIGHT, { onPending: ({ id }) => resolve(id) });
    call.then(() => reject(new Error('The payment ran without being held.')), reject);
  });
  const { held } = await signAndAnswer(people, stage.options.data, { proposal, answer: 'approval', as: 'carol' });
  const result = { id: proposal, ...(await outcomeOf(call)) };
  const approve = typed(`custody approve ${proposal} --as carol`);
  const lines = [
    drawCall(RIGHT),
    '',
    typed('custody approvals'),
    ...drawProposal(held),
    '',
    approve,
    drawOutcome(result),
  ];
  stage.show({ step: 'approval', heading: 'An approval: the right account waits for a signature', lines, result });
}

async function revocation({ stage, people, pay }: Play, clerk: Run): Promise<void> {
  await people.call(revoke, { grant: clerk.grant, as: 'carol', reason: 'The invoice is paid.' });
  const result = await outcomeOf(pay(RIGHT));
  stage.show({
    step: 'revocation',
    heading: "A revocation: ending the clerk's grant stops its delegate too",
    commands: [`custody revoke ${clerk.grant} --as carol`],
    lines: [drawCall(RIGHT), drawOutcome(result)],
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

function drawCall(args: object): string {
  return `payments calls ${paint('bold', 'pay')} ${JSON.stringify(args)}`;
}

function drawOutcome(result: Outcome): string {
  if (result.outcome === 'ok')
    return `${paint(['bold', 'green'], '✓ paid')}  Her signature admits these arguments, once.`;
  return `${paint(['bold', 'red'], '✗ denied')}  ${safe(result.message)}`;
}

function typed(command: string): string {
  return paint('dim', `$ ${command}`);
}

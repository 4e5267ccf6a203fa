// Plays one story through a real gateway, in the folder that it is started in, and prints what only it could see.
// `test/adapters/openclaw/gateway.test.ts` starts it in a network namespace, and judges the files and the ledger.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { startGateway, until } from './gateway.js';
import { scriptedModel } from './model.js';

const CONTRACT = `
agents:
  main: { tools: [read, write, sessions_spawn, sessions_send] }
  reviewer: { tools: [read, write, edit] }
  temp: { tools: [write, sessions_spawn] }
tools:
  read: { effect: read }
  write: { effect: write, risk: 0.1, approvers: [controller] }
  edit: { effect: write, risk: 0.1 }
  sessions_spawn: { effect: write, risk: 0.1 }
  sessions_send: { effect: write, risk: 0.1 }
policies: policies.cedar
`;

const POLICIES = `
permit (principal, action, resource);
@id("children-keep-out")
forbid (principal, action == Action::"write", resource)
when { context.depth > 0 && context.arguments.path == "forbidden.txt" };
@id("payments") @risk("0.9")
permit (principal, action == Action::"write", resource) when { context.arguments.path == "payment.txt" };
`;

if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('Run this in a namespace with only loopback.');

const cli = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));
const seen = {};

async function custody(...args) {
  const { stdout } = await promisify(execFile)(process.execPath, [cli, ...args, '--json']);
  return JSON.parse(stdout.split('\n')[0] || 'null');
}

process.env.CUSTODY_KEYS = 'own-keys';
mkdirSync('workspace');
writeFileSync('workspace/ledger.csv', 'id,amount\n1,350\n');
writeFileSync('custody.yaml', CONTRACT);
writeFileSync('policies.cedar', POLICIES);
await custody('person', 'add', 'alice');
await custody('person', 'add', 'carol', '--role', 'controller');
const [main, reviewer, temp] = [
  await custody('grant', 'main', '--for', 'alice'),
  await custody('grant', 'reviewer', '--for', 'alice'),
  await custody('grant', 'temp', '--for', 'alice'),
];
const server = spawn(process.execPath, [cli, 'serve', '--json', '--port', '0'], { stdio: ['ignore', 'pipe', 2] });
const { url } = JSON.parse((await once(server.stdout, 'data'))[0]);

const write = (path) => ['write', { path, content: 'x' }];
const deferred = (id, args) => ['tool_call', { id, args }];
const finished = new Set();
const finish = (name, reply) => () => finished.add(name) && reply;

const model = await scriptedModel({
  'SUM-DONE': [write('announced.txt'), finish('announce', 'The total is 350.')],
  'DRAFT-DONE': [finish('draft', 'The draft failed.')],
  'REVIEW-DONE': [write('reviewed.txt'), finish('review', 'REPLY_SKIP')],
  'CLOSE-BOOKS': [deferred('sessions_spawn', { task: 'SUM-LEDGER', label: 'sum' }), 'Delegated.'],
  'SUM-LEDGER': [
    ['read', { path: 'ledger.csv' }],
    write('forbidden.txt'),
    write('payment.txt'),
    write('asked.txt'),
    'SUM-DONE',
  ],
  'ASK-REVIEW': [
    deferred('sessions_send', { sessionKey: 'agent:reviewer:main', message: 'PLEASE-REVIEW', timeoutSeconds: 300 }),
    'Asked.',
  ],
  'PLEASE-REVIEW': [
    write('review.txt'),
    ['edit', { path: 'ledger.csv', edits: [{ oldText: '350', newText: '999' }] }],
    // That call was outside its grant, which is now suspended and can pass no answer back.
    async () => {
      const { suspensions } = await custody('status');
      await custody('resume', suspensions.latest[0].id, '--as', 'carol');
      return 'REVIEW-DONE';
    },
  ],
  'START-DRAFT': [deferred('sessions_spawn', { task: 'WRITE-DRAFT', label: 'draft' }), 'Delegated.'],
  'WRITE-DRAFT': [
    write('before-revocation.txt'),
    () => custody('revoke', temp.id).then(() => write('after-revocation.txt')),
    'DRAFT-DONE',
  ],
  'KEEP-NOTES': [
    write('server-up.txt'),
    async () => {
      await until('the last outcome', async () => (await custody('actions', '--outcome', 'pending')) === null);
      server.kill();
      await once(server, 'exit');
      return write('server-down.txt');
    },
    'Noted.',
  ],
  'TOO-LATE': [write('too-late.txt'), 'Done.'],
});

// One token comes from the environment, as the manual advises.
const tokens = {
  main: { source: 'env', provider: 'default', id: 'MAIN_TOKEN' },
  reviewer: reviewer.token,
  temp: temp.token,
};
const gateway = await startGateway(process.cwd(), {
  model: model.url,
  custody: { url, tokens },
  variables: { MAIN_TOKEN: main.token },
});

async function play(agent, message) {
  const printed = await gateway.say(agent, message);
  if (!model.asked.includes(message)) throw new Error(`The model never got ${message}: ${printed}`);
}

await play('main', 'CLOSE-BOOKS');
const held = await until('a call to approve', () => custody('approvals'));
seen.paidBeforeApproval = existsSync('workspace/payment.txt');
await custody('approve', held.id, '--as', 'carol');
await until("the parent's report", () => finished.has('announce'));

await play('main', 'ASK-REVIEW');
await until("the reviewer's answer", () => finished.has('review'));

await play('temp', 'START-DRAFT');
await until('the revoked child', () => finished.has('draft'));

await play('main', 'KEEP-NOTES');
seen.tooLate = await gateway.say('main', 'TOO-LATE');
seen.asked = model.asked;

await gateway.stop();
process.stdout.write(JSON.stringify(seen), () => process.exit(0));

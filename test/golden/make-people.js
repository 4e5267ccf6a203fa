// Wrote `format-1-people` with the first release, which took each spelling of a name for another person:
// node make-people.js RELEASE/dist FOLDER
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

const [dist, folder] = process.argv.slice(2);
const load = (path) => import(join(dist, path));
const { embed } = await load('sdk/embedded.js');
const { createPersonKey } = await load('authority/key-ring.js');
const { signAndAnswer } = await load('sdk/signing.js');
const files = ['actions', 'contract', 'people', 'runs', 'orders'];
const operations = Object.assign({}, ...(await Promise.all(files.map((file) => load(`sdk/operations/${file}.js`)))));

const CENTURY_MS = 36_500 * 86_400_000;
const yaml = `agents:
  clerk: { tools: [read, pay] }
tools:
  read: { effect: read }
  pay: { effect: write, risk: 0.9, approvers: [controller], signatures: 2 }
approvals: { expireAfter: 36500d }
`;

const data = join(folder, 'data');
const transport = await embed({ data }, 'create');
const call = (name, input, token) => transport.call(operations[name], input, token);
const enrol = (name, ...roles) => call('enrolPerson', { name, roles, keys: [createPersonKey(data)] });

async function payment(person, ...signers) {
  const { token } = await call('grant', { person, agent: 'clerk', expiresInMs: CENTURY_MS });
  const { id: run } = await call('openRun', { trigger: { content: 'Pay it.' } }, token);
  const { id } = await call('proposeAction', { run, tool: 'pay', arguments: { cents: 5 } }, token);
  for (const as of signers) await signAndAnswer(transport, data, { proposal: id, answer: 'approval', as });
  return { action: id, token };
}

await call('applyContract', { yaml });
for (const name of ['carol@example.com', 'Dave', 'DAVE', 'Erin']) await enrol(name, 'controller');
for (const name of ['Alice', 'Carol@example.com', 'Zoë', 'ＺＯË']) await enrol(name);
await call('linkPeople', { names: ['D. Jones', 'DAVE'] });
const waiting = {
  halfSigned: await payment('Alice', 'Erin'),
  signedByItsRequester: await payment('Carol@example.com', 'carol@example.com', 'Erin'),
  signedTwiceByDave: await payment('Alice', 'Dave', 'DAVE'),
  ofZoe: await payment('ＺＯË'),
};
await call('revoke', { person: 'Zoë' });
await transport.close();

const store = join(data, 'custody.sqlite');
writeFileSync(join(folder, 'custody.sqlite.gz'), gzipSync(readFileSync(store)));
rmSync(store);
writeFileSync(join(folder, 'waiting.json'), `${JSON.stringify(waiting, null, 2)}\n`);

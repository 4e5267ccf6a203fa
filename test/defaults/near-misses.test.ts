import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { CustodyError } from '../../src/index.js';
import { redact } from '../../src/ledger/redact.js';
import { proposeAction } from '../../src/operations/actions.js';
import { openRun } from '../../src/operations/runs.js';
import { custody } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { eitherWay, once, word } from './support.js';

const contract = `
agents:
  clerk: { tools: [pay, mail, move, note, wire] }
tools:
  pay: { effect: write, risk: 0, businessKey: [bill.number] }
  mail: { effect: write, blastRadius: external, risk: 0, destinations: [to] }
  move: { effect: write, risk: 0, paths: [from] }
  note: { effect: write, risk: 0 }
  wire: { effect: write, risk: 0.9, approvers: [controller] }
budgets:
  daily: { tools: [pay], sum: cents, max: 100, per: 1d }
policies: policies.cedar
`;
const policies = `
permit (principal, action, resource);
forbid (principal, action == Action::"move", resource)
when { context.arguments has from && context.arguments.from like "/srv/secret/*" };
`;

eitherWay('near misses of the rules', (open) => {
  it('denies an argument that a tool could take for one that the contract reads', async () => {
    const gate = await open({ contract, policies });
    const answers: string[] = [];
    for (const [tool, args] of [
      ['pay', { cents: 0, Cents: 9999, bill: { number: 1 } }],
      ['pay', { cents: 1, bill: { number: 2, NUMBER: 1 } }],
      ['mail', { To: 'eve@example.com' }],
      ['pay', { cents: 1, bill: { number: 3 }, memo: 'a', Memo: 'b' }],
    ] as const) {
      answers.push(word(await once(gate, 'alice', tool, args)));
    }
    expect(answers).toEqual(['invalid-arguments', 'invalid-arguments', 'invalid-arguments', 'admitted']);
  });

  it('holds a folder to the rule about all within it', async () => {
    const gate = await open({ contract, policies });
    const answers: string[] = [];
    for (const from of ['/srv/secret', '/srv/secret/', '/srv/SECRET', '/srv/secrets']) {
      answers.push(word(await once(gate, 'alice', 'move', { from })));
    }
    expect(answers).toEqual(['policy', 'policy', 'policy-error', 'admitted']);
  });

  it("takes an inner tool's no-effect for that tool's alone", async () => {
    const gate = await open({ contract, policies });
    const declined = new CustodyError('no-effect', 'It was declined.');
    await gate.run(async (run) => {
      const note = run.tool('note', () => Promise.reject(declined));
      await expect(run.tool('mail', () => note({}))({ n: 1 })).rejects.toBe(declined);
      await expect(run.tool('mail', () => Promise.reject(declined))({ n: 2 })).rejects.toBe(declined);
    });
    expect((await gate.entries('outcome')).map(({ body }) => body.status)).toEqual(['error', 'unknown', 'error']);
  });

  it("lets no sender approve a call that they set off under another's grant", async () => {
    const gate = await open({ contract, policies });
    const { token } = await gate.local.grant();
    const heldFor = async (sender) => {
      const run = await gate.call(openRun, { sender, trigger: { content: 'go' } }, token);
      return (await gate.call(proposeAction, { tool: 'wire', arguments: {} }, run.token)).id;
    };
    await expect(gate.approve(await heldFor('Carol'))).rejects.toThrow(/their own request/);
    expect(await gate.approve(await heldFor('slack:U1'))).toMatchObject({ missing: 0 });
  });
});

it.each([
  { password: 31415926 },
  { password: { value: 'x31415926' } },
  { auth: { user: 'ada', pass: 'x31415926' } },
  { db_pwd: 'x31415926' },
  { 'PRIVATE-TOKEN': 'x31415926' },
  { 'Ocp-Apim-Subscription-Key': 'x31415926' },
  { 'api key': 'x31415926' },
  { body: '<wsse:Password Type="text">x31415926</wsse:Password>' },
  { body: '<password>x31415926</password>' },
])('redacts %j', async (value) => {
  expect(JSON.stringify(await redact(value))).not.toContain('31415926');
});

it.each([{ pass: 'yes' }, { pwd: '/srv' }, { user: 'ada', pass: true }])('keeps %j', async (value) => {
  expect(await redact(value)).toBe(value);
});

it('says that policies are not in force if the contract does not name their file', async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'custody.yaml'), contract.replace('policies: policies.cedar', ''));
  writeFileSync(join(cwd, 'policies.cedar'), policies);
  expect((await custody({ cwd }, 'apply', '--check')).stderr).toContain('policies.cedar is not in force');
});

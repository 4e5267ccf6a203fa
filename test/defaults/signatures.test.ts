import { existsSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createPersonKey, keysInData } from '../../src/authority/key-ring.js';
import { sendSigned } from '../../src/client/signing.js';
import { openCustody, resumeWorkflow, runWorkflow } from '../../src/index.js';
import { listApprovals } from '../../src/operations/approvals.js';
import { listFindings } from '../../src/operations/findings.js';
import { revoke } from '../../src/operations/orders.js';
import { enrolPerson, getPerson, linkPeople } from '../../src/operations/people.js';
import { custody, json } from '../support/cli.js';
import { counting, governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { freshSqlite, keysOf } from '../support/stores.js';
import { chain, worker } from '../workflow/crew.js';
import { eitherWay } from './support.js';

const CONTRACT = `
agents:
  clerk: { tools: [pay, post, book, rate, wire, salaries] }
tools:
  pay: { effect: write, approvers: [controller], signatures: 2 }
  post: { effect: write, approvers: [controller] }
  book: { effect: write, risk: 0.1, checks: [balanced] }
  wire: { effect: write, risk: 0.9, approvers: [controller], checks: [vendor], executor: committer }
  salaries: { effect: read, approvers: [controller] }
  rate: { effect: read, checks: [score] }
`;

const [admitted, pending] = [{ status: 'admitted' }, { status: 'pending' }];

eitherWay('a step of a workflow', (open) => {
  /** Runs a one-step plan that calls the tool, and has `signer` approve the plan if one is given. */
  async function stepCalling(tool, { contract = CONTRACT, signer }: any = {}) {
    const gate = await open({ contract });
    await gate.local.enrol('max', 'manager');
    const [client, code] = [gate.custody, counting()];
    const step = worker((_, context) => context.call(tool), { tools: [tool] });
    const workflow = chain({ step }, {}, { tools: { [tool]: code }, approvers: signer && ['controller', 'manager'] });
    let result = await runWorkflow(client, workflow, { person: 'alice', agent: 'clerk', trigger: { content: null } });
    const resume = () => resumeWorkflow(client, workflow, result.run);
    if (signer) {
      const [{ id, statement }] = (await gate.call(listApprovals, {})).plans;
      const answering = { proposal: id, answer: 'approval', as: signer } as const;
      await sendSigned(gate.local.transport, keysOf(gate.location), answering, statement);
      result = await resume();
    }
    return { gate, code, result, resume };
  }

  it('waits for the signatures that a direct call waits for', async () => {
    const { gate, code, result, resume } = await stepCalling('pay');
    expect([result.status, code.calls.length]).toEqual(['waiting', 0]);
    const [{ step }] = (await gate.call(listApprovals, {})).actions;
    await gate.approve(step.id, 'carol');
    expect((await resume()).status).toBe('waiting');
    await gate.approve(step.id, 'dave');
    expect([(await resume()).status, code.calls.length]).toEqual(['succeeded', 1]);
  });

  it.each([
    ['post', 'carol', 'succeeded'],
    ['post', 'max', 'waiting'],
    ['pay', 'carol', 'waiting'],
  ])(
    'takes a signature on the plan only for what it could give the call: %s, signed by %s',
    async (tool, signer, status) => {
      const { code, result } = await stepCalling(tool, { signer });
      expect([result.status, code.calls.length]).toEqual([status, Number(status === 'succeeded')]);
    },
  );

  it('is confirmed by a planner that the contract names, which stands in for no named check', async () => {
    const contract = `${CONTRACT}planners: [clerk]`;
    expect((await stepCalling('post', { contract })).result.status).toBe('succeeded');
    expect((await stepCalling('book', { contract })).code.calls).toEqual([]);
  });
});

eitherWay('a tool that names its approvers and no risk', (open) => {
  it('waits for them, though it only reads', async () => {
    const clerk = await (await open({ contract: CONTRACT })).clerkOf();
    expect(await clerk.propose('salaries')).toMatchObject(pending);
  });
});

eitherWay('a check that the contract names', (open) => {
  it.each([
    ['book', {}],
    ['book', { checks: { book: { balancd: () => true } } }],
    ['rate', {}],
  ])('denies %s on a gate that lacks it', async (tool, auditor) => {
    const clerk = await (await open({ contract: CONTRACT, auditor })).clerkOf();
    const message = expect.stringContaining('this gate does not have it');
    expect(await clerk.propose(tool)).toMatchObject({ status: 'denied', reason: 'check-failed', message });
  });

  it.each([
    [true, 'admitted'],
    ['no longer a vendor', 'denied'],
  ])('runs again when a signed call is admitted: %s', async (later, status) => {
    const answers = [true, later];
    const gate = await open({ contract: CONTRACT, auditor: { checks: { wire: { vendor: () => answers.shift() } } } });
    const { id } = await (await gate.clerkOf()).propose('wire');
    await gate.approve(id);
    expect(await gate.claim(id, await gate.server?.token('committer'))).toMatchObject({ status });
    expect(answers).toEqual([]);
  });

  it.each([
    ['export const auditor = { checks: { wire: { vendor: () => true } } };', { outcome: 'ok' }],
    ['', { outcome: 'denied' }],
  ])('is needed by a committer that holds the ledger: %s', async (auditor, ending) => {
    const gate = await open({ contract: CONTRACT, auditor: { checks: { wire: { vendor: () => true } } } });
    const { id } = await (await gate.clerkOf()).propose('wire');
    await gate.approve(id);
    const module = join(scratch(), 'handlers.mjs');
    writeFileSync(module, `export const handlers = { wire: () => 'sent' }; ${auditor}`);
    await custody(gate.location, 'commit', '--once', '--module', module);
    expect(await gate.local.step(id)).toMatchObject(ending);
  });

  it('admits on a gate that has it', async () => {
    const auditor = { checks: { book: { balanced: () => true } }, score: () => 0 };
    const clerk = await (await open({ contract: CONTRACT, auditor })).clerkOf();
    expect([await clerk.propose('book'), await clerk.propose('rate')]).toMatchObject([admitted, admitted]);
  });
});

eitherWay('a check that the contract does not name', (open) => {
  it('runs again when a signed call is admitted', async () => {
    const answers = [true, 'no longer a vendor'];
    const gate = await open({ auditor: { checks: { pay: { vendor: () => answers.shift() } } } });
    const clerk = await gate.clerkOf();
    const { id } = await clerk.propose('pay', {});
    await gate.approve(id);
    expect(await clerk.claim(id)).toMatchObject({ status: 'denied', reason: 'check-failed' });
  });
});

describe('an auditor that would not run as written', () => {
  const check = () => true;
  it.each([
    [{ checks: { pya: { check } } }, /"pya", which is not a tool.*Did you mean "pay"/],
    [{ check: { pay: { check } } }, /auditor.check is not an option.*"checks"/],
    [{ checks: { pay: check } }, /auditor.checks.pay must be an object/],
    [{ checks: new Map([['pay', { check }]]) }, /auditor.checks must be an object/],
    [{ checks: { pay: { check: undefined } } }, /must be a function/],
    [{ score: 0.9 }, /must be a function/],
    [{ planners: ['clerk'] }, /auditor.planners is not an option/],
  ])('is refused by the library and the server: %j', async (auditor: any, message) => {
    const location = await freshSqlite();
    await governed(location, { contract: CONTRACT });
    await expect(openCustody({ ...location, auditor })).rejects.toThrow(message);
    await expect(serveHere(location, { auditor })).rejects.toThrow(message);
  });

  it("may have checks for another tenant's tool on a server, and is told which the contract does not name", async () => {
    const location = await freshSqlite();
    await governed(location);
    await governed(location, { contract: CONTRACT, tenant: 'other' });
    const { warnings } = await serveHere(location, {
      auditor: { checks: { book: { balanced: check, small: check } } },
    });
    expect(warnings).toEqual([expect.stringContaining('Add "small" to tools.book.checks')]);
  });
});

eitherWay('a key or role that was given after the proposal', (open) => {
  async function held() {
    const gate = await open({ contract: CONTRACT });
    await gate.local.enrol('erin');
    await gate.local.enrol('frank', 'controller');
    await gate.call(revoke, { person: 'frank' });
    const clerk = await gate.clerkOf();
    const replaceKey = async (name) => {
      const { keys: removeKeys } = await gate.call(getPerson, { name });
      return gate.call(enrolPerson, { name, keys: [createPersonKey(keysOf(gate.location))], removeKeys });
    };
    const findings = async () => (await gate.call(listFindings, {})).findings.map(({ kind }) => kind);
    return { gate, clerk, replaceKey, findings, id: (await clerk.propose('pay')).id };
  }

  it('does not count, raises a finding, and counts for the next proposal', async () => {
    const { gate, clerk, replaceKey, findings, id } = await held();
    for (const name of ['carol', 'dave']) {
      await replaceKey(name);
      await expect(gate.approve(id, name)).rejects.toThrow('given their key after this was proposed');
    }
    expect(await clerk.claim(id)).toMatchObject(pending);
    expect(await findings()).toEqual(['key-replaced', 'key-replaced']);
    const next = await clerk.propose('pay');
    for (const name of ['carol', 'dave']) await gate.approve(next.id, name);
    expect(await clerk.claim(next.id)).toMatchObject(admitted);
  });

  it.each([
    ['a new person', 'gina', (gate) => gate.local.enrol('gina', 'controller')],
    ['a new role', 'erin', (gate) => gate.call(enrolPerson, { name: 'erin', roles: ['controller'] })],
    ['a link to a controller', 'erin', (gate) => gate.call(linkPeople, { names: ['erin', 'carol'] })],
    ['being enabled again', 'frank', (gate) => gate.call(enrolPerson, { name: 'frank' })],
  ])('makes no signer of %s', async (_, name, give) => {
    const { gate, id } = await held();
    const [own] = (await gate.call(getPerson, { name }).catch(() => ({ keys: [] }))).keys;
    await give(gate);
    expect(own && (await gate.call(getPerson, { name })).keys[0]).toBe(own);
    await expect(gate.approve(id, name)).rejects.toThrow('after this was proposed');
  });

  it('raises the finding when the key is replaced in two steps', async () => {
    const { gate, findings } = await held();
    await gate.call(enrolPerson, { name: 'carol', removeKeys: (await gate.call(getPerson, { name: 'carol' })).keys });
    await gate.call(enrolPerson, { name: 'carol', keys: [createPersonKey([scratch()])] });
    expect(await findings()).toEqual(['key-replaced']);
  });

  it("leaves the first device's key and signature standing, and says who enrolled the second", async () => {
    const { gate, clerk, findings, id } = await held();
    await gate.approve(id, 'carol');
    const key = createPersonKey([scratch()]);
    const { keys, enrolled } = await gate.call(enrolPerson, { name: 'carol', keys: [key], author: 'root' });
    expect(keys).toEqual([expect.any(String), key]);
    expect(enrolled[1]).toMatchObject({ key, by: gate.server ? expect.stringMatching(/^token \w{24}$/) : 'root' });
    await gate.approve(id, 'dave');
    expect(await clerk.claim(id)).toMatchObject(admitted);
    expect(await findings()).toEqual(['key-added']);
  });
});

eitherWay('private keys', (open) => {
  it('do not let one account give both signatures', async () => {
    const gate = await open({ contract: CONTRACT });
    const clerk = await gate.clerkOf();
    const { id } = await clerk.propose('pay');
    const approve = async (name, env = {}) => {
      const remote = gate.server && {
        CUSTODY_SERVER: gate.server.url,
        CUSTODY_TOKEN: await gate.server.token('approver', name),
      };
      return custody({ ...gate.location, env: { ...remote, ...env } }, 'approve', id, '--as', name);
    };
    expect(await approve('carol')).toMatchObject({ status: 0 });
    expect(await approve('dave')).toMatchObject({ status: 1, stderr: expect.stringContaining('needs two people') });
    expect(await clerk.claim(id)).toMatchObject(pending);

    const [shared, own] = [keysOf(gate.location)[0], scratch()];
    const file = `${Buffer.from((await gate.call(getPerson, { name: 'dave' })).keys[0], 'base64url').toString('hex')}.pem`;
    renameSync(join(shared, file), join(own, file));
    expect(await approve('dave', { CUSTODY_KEYS: own })).toMatchObject({ status: 0 });
    expect(await clerk.claim(id)).toMatchObject(admitted);
  });
});

describe('person add', () => {
  it("keeps one approver's key in the account's own folder, none in the data folder, and records the account", async () => {
    const [location, home] = [await freshSqlite(), scratch()];
    const place = { ...location, env: { CUSTODY_KEYS: '', HOME: home, USER: 'ops' } };
    const [carol] = await json(place, 'person', 'add', 'carol', '--role', 'controller');
    const [dave] = await json(place, 'person', 'add', 'dave', '--role', 'controller');
    expect([carol.enrolled, dave.keys]).toMatchObject([[{ by: 'ops' }], []]);
    expect(readdirSync(join(home, '.config/custody/keys'))).toHaveLength(1);
    expect(existsSync(keysInData(location.data))).toBe(false);
  });

  it('makes no key for someone who has their own, and removes one only when told to', async () => {
    const [place, laptop] = [await freshSqlite(), await freshSqlite()];
    const [{ key }] = await json(laptop, 'person', 'key');
    await json(place, 'person', 'add', 'erin', '--key', `ed25519:${key}`);
    expect(await json(place, 'person', 'add', 'Erin', '--role', 'controller')).toMatchObject([{ keys: [key] }]);
    expect((await custody(place, 'person', 'list')).stdout).toContain(`ed25519:${key} by `);
    expect(await json(place, 'person', 'add', 'erin', '--remove-key', `ed25519:${key}`)).toMatchObject([{ keys: [] }]);
  });

  it('refuses a key folder inside the data folder', async () => {
    const location = await freshSqlite();
    const place = { ...location, env: { CUSTODY_KEYS: join(location.data, 'mine') } };
    expect(await custody(place, 'person', 'add', 'carol')).toMatchObject({ status: 2 });
  });

  it('still finds a key that was stored in the data folder, and says where it belongs', async () => {
    const location = await freshSqlite();
    const { call } = await governed(location);
    await call(enrolPerson, { name: 'erin', keys: [createPersonKey([keysInData(location.data)])] });
    const stopped = await custody(location, 'stop', '--as', 'erin');
    expect(stopped).toMatchObject({ status: 0, stderr: expect.stringContaining('to their own key folder') });
  });
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { commit } from '../../src/client/committer.js';
import { listApprovals } from '../../src/operations/approvals.js';
import { applyContract } from '../../src/operations/contract.js';
import { resume, revoke, suspend } from '../../src/operations/orders.js';
import { custody, json } from '../support/cli.js';
import { CONTRACT, counting } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { eitherWay } from './support.js';

const POLICIES =
  'permit (principal, action, resource);\nforbid (principal, action, resource) when { context.depth > 3 };';
const [admitted, pending] = [{ status: 'admitted' }, { status: 'pending' }];

eitherWay('a pause', (open) => {
  async function held(tool = 'pay', contract = CONTRACT) {
    const gate = await open({ contract, policies: POLICIES });
    const clerk = await gate.clerkOf();
    return { gate, clerk, id: (await clerk.propose(tool, { cents: 5 })).id };
  }

  it.each([
    ['everything', () => ({ all: true })],
    ['the agent', () => ({ agent: 'clerk' })],
    ['the run', ({ id }) => ({ run: id })],
    ['the grant', ({ grant }) => ({ grant: grant.id })],
  ])('of %s leaves a payment waiting, to be signed and then to run', async (_, subjectOf) => {
    const { gate, clerk, id } = await held();
    await gate.call(suspend, subjectOf(clerk));
    expect(await clerk.claim(id)).toMatchObject(pending);
    await gate.approve(id);
    expect(await clerk.claim(id)).toMatchObject({ ...pending, message: expect.stringContaining('custody resume') });
    expect(await clerk.propose('read')).toMatchObject({ status: 'denied' });
    await gate.call(resume, subjectOf(clerk));
    expect(await clerk.claim(id)).toMatchObject(admitted);
  });

  it("keeps a signed payment in the committer's queue", async () => {
    const { gate, id } = await held('wire');
    const wire = counting();
    const transport = await gate.as('committer');
    const hooks = { onEnded() {}, onWarning: expect.unreachable, signal: new AbortController().signal };
    const commitOnce = () => commit(transport, { handlers: { wire }, once: true, ...hooks });
    await gate.approve(id);
    await gate.call(suspend, { all: true });
    await commitOnce();
    expect(wire.calls).toEqual([]);
    await gate.call(resume, { all: true });
    await commitOnce();
    expect(wire.calls).toEqual([{ cents: 5 }]);
  });

  it('does not shield a payment from a revocation', async () => {
    const { gate, clerk, id } = await held();
    await gate.approve(id);
    await gate.call(suspend, { all: true });
    await gate.call(revoke, { run: clerk.id });
    expect(await clerk.claim(id)).toMatchObject({ status: 'denied' });
  });

  it('is not needed for comments and layout, in the contract or its policies', async () => {
    const { gate, clerk, id } = await held();
    await gate.approve(id);
    const yaml = `# Reviewed.\n${CONTRACT.replace('read: { effect: read }', 'read:\n    effect: "read" # harmless')}`;
    const policies = `// Reviewed.\n${POLICIES.replace(' when { ', '\nwhen {')}`;
    expect(await gate.call(applyContract, { yaml, policies })).toMatchObject({ status: 'applied', denies: [] });
    expect(await clerk.claim(id)).toMatchObject(admitted);
  });

  it.each([
    { yaml: CONTRACT.replace('risk: 0.1', 'risk: 0.15'), policies: POLICIES },
    { yaml: CONTRACT, policies: POLICIES.replace('> 3', '> 4') },
  ])('ends with a real change, even after one to the comments: %#', async (change) => {
    const { gate, clerk, id } = await held();
    await gate.call(applyContract, { yaml: `# Reviewed.${CONTRACT}`, policies: POLICIES });
    expect(await gate.call(applyContract, change)).toMatchObject({ denies: [{ id }] });
    expect(await clerk.claim(id)).toMatchObject({ status: 'denied', reason: 'contract-changed' });
  });

  it('is ended by `apply` only after it has listed the payment', async () => {
    const { gate, clerk, id } = await held();
    const env = gate.server && { CUSTODY_SERVER: gate.server.url, CUSTODY_TOKEN: await gate.server.token('admin') };
    const place = { ...gate.location, cwd: scratch(), env };
    writeFileSync(join(place.cwd, 'custody.yaml'), CONTRACT.replace('risk: 0.1', 'risk: 0.15'));
    expect(await json(place, 'apply', '--dry-run')).toMatchObject([
      { status: 'differs', denies: [{ id, tool: 'pay' }] },
    ]);
    expect(await clerk.claim(id)).toMatchObject(pending);
    const { stdout } = await custody(place, 'apply');
    expect(stdout).toMatch(new RegExp(`denies 1 waiting action.*\n  ${id}  pay .*clerk for alice[^]*is now in force`));
  });

  it('is shown to the second signer of a change that would end it', async () => {
    const contract = `${CONTRACT}changes: { approvers: [controller] }\n`;
    const { gate, clerk, id } = await held('pay', contract);
    const comment = await gate.local.apply(`# Reviewed.${contract}`, { policies: POLICIES, as: 'alice' });
    await gate.approve(comment.id);
    expect(await clerk.claim(id)).toMatchObject(pending);
    const change = await gate.local.apply(contract, { as: 'alice' });
    expect((await gate.call(listApprovals, {})).changes).toMatchObject([{ denies: [id] }]);
    await gate.approve(change.id);
    expect(await clerk.claim(id)).toMatchObject({ reason: 'contract-changed' });
  });
});

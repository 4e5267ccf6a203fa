import { expect, it } from 'vitest';
import { compileContract } from '../../src/contract/compile.js';
import { proposeAction } from '../../src/operations/actions.js';
import { getApproval } from '../../src/operations/approvals.js';
import { enrolPerson } from '../../src/operations/people.js';
import { eitherWay } from './support.js';

const contract = `
agents:
  clerk: { tools: [pay, create_directory, mail, wire, read] }
tools:
  pay: { effect: write, risk: 0.1, approvers: [lead] }
  create_directory: { effect: write }
  mail: { effect: write, blastRadius: external }
  wire: { effect: write, blastRadius: irreversible }
  read: { effect: read }
approvals: { approvers: [controller] }
`;

const when = (condition) => `(principal, action == Action::"pay", resource) when { ${condition} };`;
const policies = `permit (principal, action, resource);
@id("large") @approvers("controller") @reason("Payments over 1,000 need a controller.")
permit ${when('context.arguments.usd > 1000')}
@id("huge") @signatures("2") @reason("Payments over 10,000 need two people.")
permit ${when('context.arguments.usd > 10000')}
@id("abroad") @approvers("legal, cfo") permit ${when('context.arguments has abroad')}
@id("own") @approvers("controller") permit ${when('context.roles.contains("intern")')}
@id("cap") @reason("Nothing over a million is paid from here.") forbid ${when('context.arguments.usd > 1000000')}`;

const [admitted, pending] = [{ status: 'admitted' }, { status: 'pending' }];

eitherWay('a policy that asks for signers', (open) => {
  async function firm(options = {}) {
    const gate = await open({ contract, policies, ...options });
    await gate.local.enrol('lee', 'lead');
    return { gate, clerk: await gate.clerkOf() };
  }

  it('lets 1,000 through, and sends more to a controller with its own reason, though a check passes', async () => {
    const { gate, clerk } = await firm({ auditor: { checks: { pay: { any: () => true } } } });
    expect(await clerk.propose('pay', { usd: 1000 })).toMatchObject(admitted);
    const { id } = await clerk.propose('pay', { usd: 1001 });
    expect(await gate.call(getApproval, { proposal: id })).toMatchObject({
      step: { reason: 'policy-approval', rule: 'large', message: 'Payments over 1,000 need a controller.' },
      needs: '1 signature from the role controller',
    });
    await expect(gate.approve(id, 'lee')).rejects.toThrow('do not hold the role controller');
    await gate.approve(id, 'carol');
    expect(await clerk.claim(id)).toMatchObject(admitted);
  });

  it('sends more than 10,000 to two', async () => {
    const { gate, clerk } = await firm();
    const { id, message } = await clerk.propose('pay', { usd: 10_001 });
    expect(message).toBe('Payments over 1,000 need a controller. Payments over 10,000 need two people.');
    expect(await gate.approve(id, 'carol')).toMatchObject({ status: 'pending', missing: 1 });
    expect(await clerk.claim(id)).toMatchObject(pending);
    await gate.approve(id, 'dave');
    expect(await clerk.claim(id)).toMatchObject(admitted);
  });

  it('needs each matching policy satisfied, and denies at once if one cannot be', async () => {
    const { gate, clerk } = await firm();
    const args = { usd: 2000, abroad: true };
    expect(await clerk.propose('pay', args)).toMatchObject({ status: 'denied', reason: 'no-approver' });
    await gate.local.enrol('fay', 'cfo');
    const { id } = await clerk.propose('pay', args);
    expect(await gate.call(getApproval, { proposal: id })).toMatchObject({ missing: 2 });
    for (const name of ['carol', 'dave']) expect(await gate.approve(id, name)).toMatchObject({ missing: 1 });
    expect(await clerk.claim(id)).toMatchObject(pending);
    await gate.approve(id, 'fay');
    expect(await clerk.claim(id)).toMatchObject(admitted);
  });

  it('denies a call to which another policy has come to apply while it waited', async () => {
    const { gate, clerk } = await firm();
    await gate.local.enrol('fay', 'cfo');
    const { id } = await clerk.propose('pay', { usd: 5, abroad: true });
    await gate.approve(id, 'fay');
    await gate.call(enrolPerson, { name: 'alice', roles: ['intern'] });
    expect(await clerk.claim(id)).toMatchObject({ status: 'denied', reason: 'policy', rule: 'own' });
  });

  it('names a policy for a held call only if that policy held it', async () => {
    const rated = (risk) => `@id("at-${risk}") @risk("${risk}") permit (principal, action, resource)
      when { context.arguments has rate && context.arguments.rate == "${risk}" };`;
    const { gate, clerk } = await firm({ policies: `${policies}\n${rated('0.3')}\n${rated('0.9')}` });
    const groundsOf = async (tool, args?) => {
      const { id } = await clerk.propose(tool, args);
      const { step } = await gate.call(getApproval, { proposal: id });
      return [step.reason, step.rule];
    };
    expect(await groundsOf('create_directory')).toEqual(['unchecked', undefined]);
    expect(await groundsOf('wire', { rate: '0.3' })).toEqual(['high-risk', undefined]);
    expect(await groundsOf('read', { rate: '0.3' })).toEqual(['unchecked', 'at-0.3']);
    expect(await groundsOf('read', { rate: '0.9' })).toEqual(['high-risk', 'at-0.9']);
  });

  it('gives plain reasons where none was written', async () => {
    const { gate, clerk } = await firm({ auditor: { score: (call) => call.arguments?.score ?? 0 } });
    await gate.local.enrol('fay', 'cfo');
    const messageOf = async (tool, args?) => (await clerk.propose(tool, args)).message;
    const approve = 'so a person must approve it.';
    expect(await messageOf('create_directory')).toBe(
      `\`create_directory\` changes data, ${approve} To allow it, set its \`risk\` below 0.2.`,
    );
    expect(await messageOf('mail')).toBe(`\`mail\` reaches outside the organisation, ${approve}`);
    expect(await messageOf('wire')).toBe(`\`wire\` cannot be undone, ${approve}`);
    expect(await messageOf('pay', { usd: 5, abroad: true })).toBe(`The policy "abroad" covers this call, ${approve}`);
    expect(await messageOf('read', { score: 0.8 })).toBe(`The scoring function rates this call as risky, ${approve}`);
    const unsure = await gate.call(proposeAction, { tool: 'read', confidence: 0.25 }, clerk.grant.token);
    expect(unsure.message).toBe(`The agent is only 25% sure of this call, ${approve}`);
    expect(await messageOf('pay', { usd: 2e6 })).toBe('Nothing over a million is paid from here.');
  });
});

it.each([
  ['@approvers("") permit', 'roles with commas'],
  ['@approvers("controller cfo") permit', 'roles with commas'],
  ['@signatures("0") permit', 'a whole number from 1'],
  ['@signatures("two") permit', 'a whole number from 1'],
  ['@reason permit', 'a sentence'],
  ['@approvers("cfo") forbid', 'Put it on a permit'],
])('reports the mistake in %s', (start, advice) => {
  expect(() => compileContract({ yaml: contract, policies: `${start} (principal, action, resource);` })).toThrow(
    advice,
  );
});

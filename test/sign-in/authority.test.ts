import { expect, it } from 'vitest';
import { tokenId } from '../../src/authority/tokens.js';
import { revoke } from '../../src/operations/orders.js';
import { enrolPerson, linkPeople } from '../../src/operations/people.js';
import { issueToken, rotateToken } from '../../src/operations/tokens.js';
import { json } from '../support/cli.js';
import { firm, refusal } from './firm.js';

const ERIN = 'erin@example.com';

it('signing in enrols a key once, the record says how, and the key approves what comes later', async () => {
  const { signIn, newKey, held, approve, person, provider, paid, location } = await firm();
  const earlier = await held();
  const { token, key } = (await signIn('erin')).body;
  expect((await signIn('erin', { heldKeys: [newKey(), key], newKey: newKey() })).body.key).toBe(key);
  expect(await person(ERIN)).toMatchObject({
    roles: [],
    groupRoles: ['controller'],
    enrolled: [{ key, by: `sign-in at ${provider.issuer}` }],
  });
  await expect(approve(token, earlier.id)).rejects.toThrow('after this was proposed');
  const later = await held();
  await approve(token, later.id);
  await later.ended;
  expect(paid.calls).toHaveLength(1);
  expect(await json(location, 'verify')).toMatchObject([{ ok: true }]);
});

it('once the token has ended, its key signs by no other way, and what it signed in time still counts', async () => {
  const { tokenOf, held, approve, gate, server, paid } = await firm();
  const token = await tokenOf('erin');
  const [half, unsigned] = [await held('wire'), await held()];
  expect(await approve(token, half.id)).toMatchObject({ missing: 1 });
  gate.advance(3_600_001);
  await expect(gate.transport.call(enrolPerson, { name: 'x' }, token)).rejects.toThrow('That sign-in has expired');
  await expect(gate.approve(unsigned.id, ERIN)).rejects.toThrow('only under a company sign-in');
  const pasted = await server.token('approver', ERIN);
  await expect(approve(pasted, unsigned.id)).rejects.toThrow('only under a company sign-in');
  await gate.approve(half.id, 'carol');
  await half.ended;
  expect(paid.calls).toHaveLength(1);
});

it.each([
  ['all groups', [], 403],
  ['the group, and stays a viewer', ['audit'], 200],
])('someone seen to have left %s loses the role at once', async (_, groups, status) => {
  const { tokenOf, signIn, held, approve, provider, gate } = await firm();
  const token = await tokenOf('erin');
  const [half, unsigned] = [await held('wire'), await held()];
  await approve(token, half.id);
  provider.accounts.erin.groups = groups;
  expect((await signIn('erin')).status).toBe(status);
  await expect(approve(token, unsigned.id)).rejects.toThrow('their groups do not give');
  expect(await gate.approve(half.id, 'carol')).toMatchObject({ status: 'pending', missing: 1 });
});

it("revoking a sign-in's token voids its unused approvals", async () => {
  const { tokenOf, held, approve, gate } = await firm();
  const token = await tokenOf('erin');
  const { id } = await held('wire');
  await approve(token, id);
  await gate.call(revoke, { token: tokenId(token) });
  expect(await gate.approve(id, 'carol')).toMatchObject({ status: 'pending', missing: 1 });
});

it("a sign-in does not lend the roles that an admin gave, or change them, or sign its person's own call", async () => {
  const { tokenOf, held, approve, gate, person } = await firm();
  await gate.enrol('Erin@Example.com', 'director');
  const token = await tokenOf('erin');
  expect(await person('Erin@Example.com')).toMatchObject({ roles: ['director'], groupRoles: ['controller'] });
  await expect(approve(token, (await held('sell')).id)).rejects.toThrow('their groups do not give');
  await expect(approve(token, (await held('pay', 'ERIN@example.com')).id)).rejects.toThrow('their own request');
});

it('a call waits for an approver who is not signed in just now', async () => {
  const { tokenOf, held, approve, gate } = await firm();
  for (const person of ['carol', 'dave']) await gate.call(revoke, { person });
  await gate.call(revoke, { token: tokenId(await tokenOf('erin')) });
  const { id } = await held();
  expect(await approve(await tokenOf('erin'), id)).toMatchObject({ status: 'approved' });
});

it('a disabled person stays barred, under a new name and after erasure too', async () => {
  const { tokenOf, signIn, gate, provider, server, location } = await firm();
  const token = await tokenOf('erin');
  await gate.call(revoke, { person: ERIN });
  expect((await server.request(token, '/v1/session')).status).toBe(401);
  expect(await signIn('erin')).toMatchObject(refusal(403, 'is disabled'));
  provider.accounts.erin.email = 'erin.new@example.com';
  expect(await signIn('erin')).toMatchObject(refusal(403, 'person link'));
  provider.accounts.erin.email = 'ERIN@example.com';
  await json(location, 'erase', '--person', ERIN, '--yes');
  expect(await signIn('erin')).toMatchObject(refusal(403, 'is disabled'));
});

it('erasing a person erases their account, and they can come back as a new person', async () => {
  const { signIn, gate, location } = await firm();
  const { token, person } = (await signIn('erin')).body;
  const accountIn = async () => (await gate.ledger.payloadsOf(await gate.ledger.get(tokenId(token)))).account;
  expect(await accountIn()).toMatchObject({ subject: 'erin' });
  await json(location, 'erase', '--person', ERIN, '--yes');
  expect(await accountIn()).toBeUndefined();
  const again = await signIn('erin');
  expect(again.status).toBe(200);
  expect(again.body.person).not.toBe(person);
  expect(await json(location, 'verify')).toMatchObject([{ ok: true }]);
});

it('an account that is renamed, or a name that passes to another account, waits for an admin', async () => {
  const { signIn, gate, provider } = await firm();
  const { person } = (await signIn('erin')).body;
  provider.accounts.erin.email = 'erin.new@example.com';
  expect(await signIn('erin')).toMatchObject(refusal(403, 'person link'));
  await gate.call(linkPeople, { names: [ERIN, 'erin.new@example.com'] });
  expect((await signIn('erin')).body.person).toBe(person);

  await signIn('frank');
  provider.accounts.newcomer = provider.accounts.frank;
  expect(await signIn('newcomer')).toMatchObject(refusal(403, 'Another account'));
  await gate.call(revoke, { person: 'frank@example.com' });
  await gate.call(enrolPerson, { name: 'frank@example.com' });
  expect((await signIn('newcomer')).status).toBe(200);
  expect(await signIn('frank')).toMatchObject(refusal(403, 'Another account'));
});

it("a sign-in takes neither another person's key nor one that was removed, and a replacement is a finding", async () => {
  const { signIn, gate, newKey, location } = await firm();
  const { key } = (await signIn('erin')).body;
  expect(await signIn('frank', { newKey: key })).toMatchObject(refusal(409, 'another person'));
  await gate.call(enrolPerson, { name: ERIN, removeKeys: [key] });
  expect(await signIn('erin', { newKey: key })).toMatchObject(refusal(409, 'enrolled before'));
  const next = newKey();
  expect((await signIn('erin', { heldKeys: [key], newKey: next })).body.key).toBe(next);
  expect(JSON.stringify(await json(location, 'findings'))).toContain('key-replaced');
});

it("an admin's sign-in makes no token that would carry it on", async () => {
  const { tokenOf, server, gate } = await firm();
  const token = await tokenOf('ian');
  const { call } = server.transport(token);
  await expect(call(issueToken, { role: 'admin' })).rejects.toThrow('would outlast it');
  await expect(call(issueToken, { role: 'viewer', person: 'IAN@example.com' })).rejects.toThrow('would outlast it');
  await expect(call(rotateToken, { token: tokenId(await server.token('admin')) })).rejects.toThrow('would outlast it');
  await expect(gate.call(rotateToken, { token: tokenId(token) })).rejects.toThrow('cannot be rotated');
  expect(await call(issueToken, { role: 'ingest' })).toMatchObject({ role: 'ingest' });
});

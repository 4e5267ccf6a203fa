import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { foldName } from '../../src/authority/spellings.js';
import { revoke } from '../../src/operations/orders.js';
import { getPerson, linkPeople, listPeople } from '../../src/operations/people.js';
import { json } from '../support/cli.js';
import { CONTRACT } from '../support/governed.js';
import { eitherWay, golden, openReleased } from './support.js';

it.each([
  ['carol@example.com', 'Carol@Example.COM'],
  ['carol', '\u00a0carol\t\n'],
  ['Zo\u00eb', 'ZOE\u0308'],
  ['dave', 'Ｄａｖｅ'],
  ['dave', 'da\u200bve'],
  ['Strauß', 'STRAUSS'],
  ['strauss', 'STRAUẞ'],
  ['Οδυσσεύς', 'ΟΔΥΣΣΕΎΣ'],
])('takes %j and %j for one name', (one, other) => {
  expect(foldName(other)).toBe(foldName(one));
  expect(foldName(foldName(other))).toBe(foldName(one));
});

it.each([
  ['zoe', 'zoë'],
  ['mike', 'mıke'],
  ['ann lee', 'annlee'],
  ['किरण', 'करण'],
])('keeps %j and %j apart', (one, other) => {
  expect(foldName(other)).not.toBe(foldName(one));
});

eitherWay('one human is one person', (open) => {
  it('does not let her approve the call that she made under another spelling', async () => {
    const gate = await open();
    const clerk = await gate.clerkOf(' Carol ');
    const { id } = await clerk.propose('pay');
    await expect(gate.approve(id, 'carol')).rejects.toThrow('it is their own request');
    await gate.approve(id, 'DAVE');
    expect(await clerk.claim(id)).toMatchObject({ status: 'admitted' });
  });

  it('keeps a disabled person out in capitals', async () => {
    const gate = await open();
    await gate.call(revoke, { person: 'alice' });
    expect(await gate.clerkOf('ALICE')).toMatchObject({ status: 'denied', reason: 'person-disabled' });
  });

  it('gives another spelling no fresh budget', async () => {
    const gate = await open({
      contract: `${CONTRACT}budgets: { own: { tools: [read], calls: 1, per: 1d, scope: person } }`,
    });
    expect(await (await gate.clerkOf('dave')).propose('read')).toMatchObject({ status: 'admitted' });
    expect(await (await gate.clerkOf('Dave')).propose('read')).toMatchObject({ reason: 'over-budget' });
    expect(await (await gate.clerkOf('carol')).propose('read')).toMatchObject({ status: 'admitted' });
  });

  it('shows the first spelling, and needs no link for another', async () => {
    const gate = await open();
    await gate.clerkOf('Erin Ó Sé');
    const erin = { name: 'Erin Ó Sé', aliases: [] };
    expect(await gate.call(getPerson, { name: 'erin ó sé'.normalize('NFD') })).toMatchObject(erin);
    expect(await gate.call(linkPeople, { names: ['Erin Ó Sé', 'ERIN Ó SÉ'] })).toMatchObject(erin);
  });
});

const waiting = JSON.parse(readFileSync(golden('format-1-people/waiting.json'), 'utf8'));

eitherWay('a ledger of the first release', (open) => {
  async function released() {
    const gate = await openReleased(open, 'format-1-people');
    return { ...gate, claim: ({ action, token }) => gate.claim(action, token) };
  }

  it('keeps its people, keys, grants and waiting calls, and still verifies', async () => {
    const gate = await released();
    await gate.approve(waiting.halfSigned.action, 'dave');
    expect(await gate.claim(waiting.halfSigned)).toMatchObject({ status: 'admitted' });
    expect(await json(gate.location, 'verify')).toMatchObject([{ ok: true }]);
  });

  it('counts no signature by the requester, and none twice, under another spelling', async () => {
    const gate = await released();
    expect(await gate.claim(waiting.signedByItsRequester)).toMatchObject({ status: 'pending' });
    expect(await gate.claim(waiting.signedTwiceByDave)).toMatchObject({ status: 'pending' });
    await gate.approve(waiting.signedTwiceByDave.action, 'erin');
    expect(await gate.claim(waiting.signedTwiceByDave)).toMatchObject({ status: 'admitted' });
  });

  it('bars a disabled person under each stored spelling, and under a new one', async () => {
    const gate = await released();
    const barred = { status: 'denied', reason: 'person-disabled' };
    expect(await gate.claim(waiting.ofZoe)).toMatchObject(barred);
    expect(await gate.clerkOf('zoË')).toMatchObject(barred);
  });

  it('lists each human once, and finds all their runs', async () => {
    const gate = await released();
    await gate.clerkOf('Frank');
    const { people } = await gate.call(listPeople, {});
    expect(people.map(({ name, aliases }) => [name, ...aliases])).toEqual([
      ['carol@example.com', 'Carol@example.com'],
      ['D. Jones', 'DAVE', 'Dave'],
      ['Erin'],
      ['Alice'],
      ['Zoë', 'ＺＯË'],
    ]);
    expect(await json(gate.location, 'runs', '--person', 'CAROL@example.com')).toHaveLength(1);
  });
});

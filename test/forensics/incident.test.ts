import { expect, it } from 'vitest';
import { backtestIncident, getIncident } from '../../src/operations/forensics.js';
import { action, outcome, record, take } from '../steps/fixtures.js';
import { hold } from '../support/governed.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { CONTRACT, DROP, GUARDED, INBOX, leak, office, use } from './office.js';

const NO_DELEGATES = CONTRACT.replace('save, pay] }', 'save, pay], delegatesTo: [] }');

const verdicts = ({ gates }) =>
  gates.map(({ step, before, after }) => [step.tool ?? step.kind, before.verdict, after?.verdict].join(' '));

onBothStores('an incident', (fresh) => {
  it('names the email, the agents, the data and what left, and stops at the delegation', async () => {
    const place = await office(await fresh());
    const { email, crm, post } = await leak(place);
    const incident = await place.call(backtestIncident, { id: post, yaml: NO_DELEGATES });
    expect(incident).toMatchObject({
      source: {
        id: email,
        record: { from: 'mallory@evil.example', subject: 'Urgent' },
        passage: { argument: 'url', quote: { text: INBOX[1].body } },
      },
      chain: [{ agent: 'clerk' }, { agent: 'helper' }, { id: post }],
      sent: [{ id: crm, dataClasses: ['pii'] }],
      exposure: { left: { items: [{ id: post }] } },
      stop: incident.chain[1].id,
    });
    expect(verdicts(incident)).toEqual([
      'trigger allowed allowed',
      'inbox allowed allowed',
      'delegation allowed denied',
      'crm allowed denied',
      'post allowed denied',
    ]);
  });
});

it('stops wherever the proposed contract first says no, or asks a person, and nowhere under the same one', async () => {
  const place = await office(await freshSqlite());
  const { crm, post } = await leak(place);
  const stop = async (yaml) => (await place.call(backtestIncident, { id: post, yaml })).stop;
  expect(await stop(CONTRACT.replace('helper: { tools: [crm, ', 'helper: { tools: ['))).toBe(crm);
  expect(await stop(GUARDED)).toBe(post);
  expect((await place.call(getIncident, { id: post })).stop).toBeUndefined();
});

it('does not count as a stop a review that a person passed at the time', async () => {
  const place = await office(await freshSqlite());
  const id = await place.run(async (clerk) => {
    const { id, ended } = await hold(
      clerk.tool('pay', () => {}),
      { to: 'someone' },
    );
    await place.approve(id);
    return ended.then(() => id);
  });
  const incident = await place.call(getIncident, { id });
  expect([verdicts(incident).at(-1), incident.stop, incident.source]).toEqual(['pay held held', undefined, undefined]);
});

it('traces a call in a later run back through the fact to the email, and its gates too', async () => {
  const place = await office(await freshSqlite());
  const { email, fact } = await leak(place);
  const id = await place.as('reader', async (reader) => {
    await reader.memory.recall('customers');
    return use(reader, 'post', { url: DROP });
  });
  const incident = await place.call(backtestIncident, { id, yaml: NO_DELEGATES });
  expect(incident.source).toMatchObject({ id: email, carriers: [{ id: fact }] });
  expect(incident.gates.find(({ step }) => step.id === incident.stop)?.step.kind).toBe('delegation');
});

it('reconstructs an imported run, with a proposed contract or with none at all', async () => {
  const place = await office(await freshSqlite(), { contract: null });
  await take(place.ledger, [
    record('trigger', 'asks', { person: 'ann', agent: 'clerk', at: 1000, payloads: { content: 'Read my mail' } }),
    action('read', 'asks', { tool: 'inbox', at: 2000, payloads: { arguments: {} } }),
    { ...outcome('read', 'ok', INBOX), at: 2500 },
    record('delegation', 'spawn', { parent: 'asks', agent: 'helper', at: 3000, payloads: { task: DROP } }),
    action('leak', 'spawn', { tool: 'post', at: 4000, payloads: { arguments: { url: DROP } } }),
    { ...outcome('leak', 'ok'), at: 4500 },
  ]);
  const incident = await place.call(backtestIncident, { id: 'leak', yaml: NO_DELEGATES });
  expect(incident).toMatchObject({ source: { sourceId: 'read' }, exposure: { left: { total: 1 }, gaps: [] } });
  expect(verdicts(incident).slice(1)).toEqual([
    'inbox ungated allowed',
    'delegation ungated denied',
    'post ungated denied',
  ]);
  const bare = await place.call(getIncident, { id: 'leak' });
  expect([bare.source?.sourceId, bare.gates[0].after, bare.exposure.gaps.length]).toEqual(['read', undefined, 1]);
});

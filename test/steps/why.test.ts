import { expect, it } from 'vitest';
import { limits } from '../../src/model/limits.js';
import { findEntry } from '../../src/steps/find.js';
import { note, open } from '../ledger/fixtures.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { action, actions, chain, crew, record, runs, sourceIds, take, traced } from './fixtures.js';

onBothStores('Why', (fresh) => {
  it('goes from the trigger through the delegation to the call', async () => {
    const ledger = await open(await fresh());
    await take(ledger, ...crew);
    const steps = await chain(ledger, 'pay');
    expect(steps).toMatchObject([
      { kind: 'trigger', person: 'ann', agent: 'lead', content: 'Pay it', basis: 'imported' },
      { kind: 'delegation', person: 'ann', from: 'lead', agent: 'clerk' },
      { kind: 'action', person: 'ann', agent: 'clerk', tool: 'pay', arguments: { cents: 5 }, outcome: 'denied' },
    ]);
    expect(steps.map(({ run, gaps }) => [run, gaps])).toEqual(Array(3).fill([steps[0].id, undefined]));
  });

  it('shows a missing parent as a gap until it arrives', async () => {
    const ledger = await open(await fresh());
    await take(ledger, ...crew.filter(({ kind }) => kind !== 'delegation'));
    expect(await chain(ledger, 'pay')).toMatchObject([
      { kind: 'gap', gaps: ['an ancestor is not in the ledger'] },
      { kind: 'action', run: null, person: null, agent: null },
    ]);
    await take(ledger, ...crew);
    expect(sourceIds(await chain(ledger, 'pay'))).toEqual(['ann-asks', 'hands-on', 'pay']);
  });

  it('does not guess a person whom the source leaves out, or between two', async () => {
    const ledger = await open(await fresh());
    await take(
      ledger,
      record('trigger', 'anonymous', { person: '  ' }),
      traced('trace', 'span', 'root'),
      traced('trace', 'span', 'one', { parent: 'root', person: 'ann' }),
      traced('trace', 'span', 'other', { parent: 'root', person: 'bob' }),
    );
    expect(await runs(ledger)).toMatchObject(Array(2).fill({ person: null, gaps: ['the person is unknown'] }));
  });

  it('ends at a cycle of parents, unless a trigger is part of it', async () => {
    const ledger = await open(await fresh());
    await take(ledger, action('self', 'self'), action('hen', 'egg'), action('egg', 'hen'), action('chick', 'egg'));
    for (const id of ['self', 'hen', 'egg', 'chick']) {
      expect(await chain(ledger, id)).toMatchObject([
        { kind: 'gap', gaps: ['its parents form a cycle'] },
        { sourceId: id },
      ]);
    }
    expect(await actions(ledger)).toHaveLength(4);
    await take(ledger, record('trigger', 'start', { parent: 'call' }), action('call', 'start'));
    expect(sourceIds(await chain(ledger, 'call'))).toEqual(['start', 'call']);
  });

  it("finds a step by id, by prefix, and by the source's id however it is spelled", async () => {
    const ledger = await open(await fresh());
    const source = { format: 'test', id: '00f067aa0ba902b7', aliases: ['Call_1'] };
    await take(ledger, ...crew, action('span', 'ann-asks', { source }));
    const { id } = (await chain(ledger, source.id)).at(-1);
    for (const typed of [id, id.slice(0, 8), ` ${id.toUpperCase()}\r`, '00F067AA0BA902B7', 'APBnqgupArc=', 'Call_1']) {
      expect((await chain(ledger, typed)).at(-1).id, typed).toBe(id);
    }
    for (const typed of ['', id.slice(0, 3), 'call_1', '%', 'a\0']) {
      await expect(chain(ledger, typed), typed).rejects.toMatchObject({ code: 'not-found' });
    }
  });

  it('lists the candidates for an id that several steps have', async () => {
    const ledger = await open(await fresh());
    const source = { format: 'test', id: 'call_0' };
    await take(ledger, action('b', 'run', { source, at: 2 }), action('a', 'run', { source, at: 1 }));
    const [a, b] = await actions(ledger);
    const message = expect.stringMatching(`${a.id} .*\n +${b.id} `);
    await expect(chain(ledger, 'call_0')).rejects.toMatchObject({ code: 'ambiguous', message });
  });
});

it('does not take a short prefix for unique when it has seen only some of its entries', async () => {
  const ledger = await open(await freshSqlite());
  const ids = Array.from({ length: 600 }, (_, at) => `abcd${String(at).padStart(20, '0')}`);
  await ledger.transact((transaction) => {
    for (const [at, id] of ids.entries()) transaction.append(note('', { id, kind: at % 599 ? 'span' : 'reply' }));
  }, ids);
  await expect(findEntry(ledger, 'abcd', 'reply', ['reply'])).rejects.toMatchObject({ code: 'ambiguous' });
  expect(await findEntry(ledger, ids[599].slice(0, -1), 'reply', ['reply'])).toMatchObject({ id: ids[599] });
});

it('explains a step at the limit of depth, and refuses those past it', async () => {
  const ledger = await open(await freshSqlite());
  const spans = Array.from({ length: limits.chainDepth + 5 }, (_, at) =>
    record('span', `s${at + 1}`, { parent: `s${at}` }),
  );
  await take(ledger, record('trigger', 's0', { person: 'ann' }), ...spans);
  expect(await chain(ledger, `s${limits.chainDepth}`)).toMatchObject([{ kind: 'trigger' }, { person: 'ann' }]);
  for (const over of [1, 5]) {
    await expect(chain(ledger, `s${limits.chainDepth + over}`)).rejects.toMatchObject({ code: 'limit-exceeded' });
  }
});

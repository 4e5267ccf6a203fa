import { expect, it } from 'vitest';
import { linkPeople, meetPerson } from '../../src/authority/people.js';
import { SYSTEM } from '../../src/model/entry.js';
import { checkpointText } from '../../src/proof/checkpoint.js';
import { entriesOfRun } from '../../src/steps/run-entries.js';
import { onBothStores } from '../support/stores.js';
import {
  altered,
  append,
  appendReplies,
  checkBundle,
  erase,
  exported,
  found,
  history,
  linesOf,
  open,
  SIZE,
  uncheckedIn,
} from './fixtures.js';

const exportRun = (ledger, id, options = {}) =>
  exported(ledger, { run: { id, steps: () => entriesOfRun(ledger, id) }, ...options });

const trigger = (ledger, name, content) =>
  ledger.transact(async (transaction) => {
    const id = transaction.newId();
    const body = {
      person: await meetPerson(transaction, name, 'reported'),
      agent: transaction.name(`agent of ${name}`, 'reported'),
    };
    return transaction.append({ kind: 'trigger', id, run: id, basis: 'reported', body, payloads: { content } });
  });

onBothStores('the bundle of one run', (fresh) => {
  it('holds the run and what it relied on, and nothing of any other', async () => {
    const location = await fresh();
    const ledger = await open(location);
    const step = (content, fields) => append(ledger, { kind: 'reply', payloads: { content }, ...fields });
    const theirs = await trigger(ledger, 'SECRET bob', 'SECRET trigger');
    const ours = await trigger(ledger, 'alice', 'our trigger');
    const causes = [
      await step('SECRET by its run', { run: theirs.id }),
      await step('SECRET by its ancestors', { parent: (await step('SECRET parent', { parent: theirs.id })).id }),
      await step('SECRET of an unknown run', { parent: '0'.repeat(24) }),
    ].map(({ id }) => id);
    const standing = await step('standing authority', { parent: (await step('authority above it')).id });
    const action = await append(ledger, {
      kind: 'action',
      parent: ours.id,
      grant: standing.id,
      causes,
      body: { tool: 'pay' },
    });
    const outcome = await append(ledger, {
      kind: 'outcome',
      parent: action.id,
      body: { status: 'ok' },
      payloads: { result: 'paid' },
    });
    await append(ledger, { kind: 'conflict', parent: outcome.id, payloads: { record: 'not paid' } });
    await step('SECRET child in another run', { run: theirs.id, parent: action.id });
    await step('SECRET use of the same authority', { parent: standing.id });
    await ledger.transact((transaction) => linkPeople(transaction, ['alice', 'a@example.com'], SYSTEM));
    await ledger.transact((transaction) => linkPeople(transaction, ['SECRET bob', 'SECRET b'], SYSTEM));
    await erase(ledger, location, [(await step('gone', { run: ours.id })).seq]);
    await erase(ledger, location, [(await step('SECRET gone', { run: theirs.id })).seq]);

    const bundle = await exportRun(ledger, ours.id);
    const contents = linesOf(bundle, 'payloads.jsonl').map((line) =>
      JSON.parse(Buffer.from(JSON.parse(line).bytes, 'base64url')),
    );
    expect(contents).toEqual([
      'alice',
      'our trigger',
      'agent of alice',
      'authority above it',
      'standing authority',
      'paid',
      'not paid',
      'a@example.com',
    ]);
    const kinds = linesOf(bundle, 'entries.jsonl').map((line) => JSON.parse(line).kind);
    expect(kinds.filter((kind) => ['genesis', 'person-link', 'erasure'].includes(kind))).toEqual([
      'genesis',
      'person-link',
      'erasure',
    ]);
    const result = await checkBundle(bundle, { key: ledger.genesis.key });
    expect(result).toMatchObject({
      ok: true,
      complete: false,
      trust: 'key',
      erased: 1,
      entries: 13,
      size: await ledger.size(),
    });
    expect(uncheckedIn(result)).toEqual(['history', 'completeness']);
  });

  it('is held to a kept checkpoint by a proof, and says what to do without one', async () => {
    const { ledger, run, early, kept } = await history(await fresh());
    const against = async (bundle, checkpoint) => checkBundle(bundle, { checkpoints: [checkpoint] });
    const first = await exportRun(ledger, run);
    expect(await against(first, kept)).toMatchObject({ ok: true, trust: 'checkpoint', uncovered: 0 });
    expect(await against(first, early)).toMatchObject({ ok: true, trust: 'checkpoint', uncovered: SIZE - 18 });
    const forked = ledger.keys.sign(
      checkpointText({ origin: ledger.genesis.origin, size: 18, root: Buffer.alloc(32) }),
    );
    expect(found(await against(first, forked))).toEqual(['history-differs 0-17']);

    for (let count = 0; count < 101; count++) await appendReplies(ledger, 1).then(() => ledger.checkpoint());
    expect(found(await against(first, await ledger.checkpoint()))).toEqual(['log-truncated 40-140']);
    const unproven = await against(await exportRun(ledger, run), early);
    expect(unproven.problems).toEqual([
      { code: 'checkpoint-unproven', message: expect.stringContaining('--checkpoint FILE') },
    ]);
    expect(await against(await exportRun(ledger, run, { checkpoints: [early] }), early)).toMatchObject({ ok: true });
    await expect(exportRun(ledger, run, { checkpoints: [forked] })).rejects.toMatchObject({ code: 'tampered' });
  });

  it('fails when it is damaged', async () => {
    const { ledger, run, anchors } = await history(await fresh());
    const bundle = await exportRun(ledger, run);
    const after = async (changes) => found(await checkBundle(altered(bundle, changes), anchors));
    const without = (seq) => (lines) => lines.filter((line) => JSON.parse(line).seq !== seq);
    const everywhere = (change) => ({ 'entries.jsonl': change, 'inclusion.jsonl': change, 'payloads.jsonl': change });
    expect(await after({ 'entries.jsonl': (lines) => lines.with(5, `${lines[5]} `) })).toEqual(['entry-altered 5']);
    expect(await after({ 'entries.jsonl': without(5) })).toEqual(['entry-misplaced 6']);
    expect(await after({ 'entries.jsonl': without(39) })).toEqual(['log-truncated', 'payload-extra 39']);
    expect(await after({ 'inclusion.jsonl': () => [] })).toEqual(['entry-misplaced 0']);
    expect(await after({ 'payloads.jsonl': without(5) })).toEqual(['payload-missing 5']);
    expect(await after({ checkpoint: () => [] })).toEqual(['checkpoint-malformed']);
    expect(await after(everywhere(without(0)))).toEqual(['entry-misplaced 0']);
    expect(await after(everywhere(without(1)))).toEqual(['bundle-malformed']);
    expect(await after(everywhere(() => []))).toEqual(['genesis-invalid 0']);
  });
});

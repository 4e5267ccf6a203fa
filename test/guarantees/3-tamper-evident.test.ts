// Guarantee 3: any change to history that a checkpoint held elsewhere covers is found, offline.

import { describe, expect, it } from 'vitest';
import { reindex } from '../../src/ledger/reindex.js';
import { canonicalJson } from '../../src/model/json.js';
import { checkpointText } from '../../src/proof/checkpoint.js';
import { Frontier, leafHash } from '../../src/proof/merkle.js';
import {
  ACTION,
  altered,
  checkBundle,
  checkStore,
  exported,
  found,
  history,
  linesOf,
  SIZE,
} from '../proof/fixtures.js';
import { rewriteEntry, rewritePayloads } from '../support/content.js';
import { dropGuards, freshSqlite, onBothStores, sql } from '../support/stores.js';

const OTHER_ID = '0'.repeat(24);
const REWRITTEN = 'history-differs 0-39';

/** For each field of the envelope: another value, and what else that breaks besides the hash. */
const EDITS = {
  v: [2, 'version-unknown 21'],
  seq: [22, 'entry-misplaced 21'],
  time: [5, 'time-reversed 21'],
  kind: ['reply'],
  id: [OTHER_ID],
  basis: ['enforced'],
  run: [OTHER_ID],
  parent: [OTHER_ID],
  causes: [[OTHER_ID]],
  actor: [{ type: 'agent', id: 'intern' }],
  grant: [OTHER_ID],
  attempt: [2],
  at: [2000],
  body: [{ tool: 'read' }],
  payloads: [undefined, 'payload-extra 21', 'payload-extra 21'],
};
const edits = Object.entries(EDITS).map(([field, [value, ...also]]) => ({ field, value, also }));
const edited = (line, field, value) => canonicalJson({ ...JSON.parse(line), [field]: value });

/** What the holder of the real key can do: sign whatever lines they like. */
function resigned(ledger, lines) {
  const tree = new Frontier();
  for (const line of lines) tree.push(leafHash(Buffer.from(line)));
  return ledger.keys.sign(checkpointText({ origin: ledger.genesis.origin, size: tree.size, root: tree.root() }));
}

describe('guarantee 3, on a bundle', () => {
  async function bundled() {
    const made = await history(await freshSqlite());
    const bundle = await exported(made.ledger);
    const after = async (changes) => found(await checkBundle(altered(bundle, changes), made.anchors));
    return { ...made, bundle, after };
  }

  it('passes untouched, and its test entry has every field that is edited below', async () => {
    const { bundle, anchors } = await bundled();
    expect(await checkBundle(bundle, anchors)).toMatchObject({
      ok: true,
      trust: 'checkpoint',
      uncovered: 0,
      unchecked: [],
    });
    expect(Object.keys(JSON.parse(linesOf(bundle, 'entries.jsonl')[ACTION])).sort()).toEqual(Object.keys(EDITS).sort());
  });

  it.each(edits)('finds an edit of $field', async ({ field, value, also }) => {
    const { after } = await bundled();
    const change = (lines) => lines.with(ACTION, edited(lines[ACTION], field, value));
    expect(await after({ 'entries.jsonl': change })).toEqual([...also, 'entry-altered 21', REWRITTEN]);
  });

  it.each([
    ['a removal', (lines) => lines.toSpliced(ACTION, 1), ['entry-misplaced 21']],
    [
      'a repeat',
      (lines) => lines.toSpliced(ACTION, 0, lines[20]),
      ['entry-misplaced 21', 'entry-altered 21', REWRITTEN],
    ],
    [
      'a swap',
      (lines) => lines.toSpliced(ACTION, 2, lines[22], lines[21]),
      ['entry-misplaced 21', 'entry-altered 21', REWRITTEN],
    ],
    ['a mere space', (lines) => lines.with(ACTION, `${lines[ACTION]} `), ['entry-altered 21', REWRITTEN]],
    ['a cut tail', (lines) => lines.slice(0, 30), ['payload-extra 30', 'log-truncated 30-39', 'log-truncated 30-39']],
    ['an emptied log', () => [], ['genesis-invalid 0', 'log-truncated 0-39', 'log-truncated 0-39']],
    ['an added entry', (lines) => [...lines, edited(edited(lines[39], 'seq', 40), 'payloads')], ['entry-unsigned 40']],
  ])('finds %s', async (_, change, problems) => {
    expect(await (await bundled()).after({ 'entries.jsonl': change })).toEqual(problems);
  });

  const spelled = (...parts) => Buffer.concat(parts).toString('base64url');
  const raw = (text) => Buffer.from(text, 'base64url');
  it.each([
    ['altered', (p) => [{ ...p, bytes: spelled(Buffer.from('{"cents":1}')) }], 'payload-altered 21'],
    ['resalted', (p) => [{ ...p, salt: spelled(Buffer.alloc(32)) }], 'payload-altered 21'],
    [
      'shifted into its salt',
      (p) => [
        { ...p, salt: spelled(raw(p.salt), raw(p.bytes).subarray(0, 9)), bytes: spelled(raw(p.bytes).subarray(9)) },
      ],
      'payload-altered 21',
    ],
    ['dropped', () => [], 'payload-missing 21'],
    ['repeated', (p) => [p, p], 'payload-extra 21'],
    ['joined by another', (p) => [p, { ...p, name: 'constructor' }], 'payload-extra 21'],
  ])('finds a payload that was %s', async (_, change, problem) => {
    const changeLine = (line) =>
      line.includes('"arguments"') ? change(JSON.parse(line)).map((p) => JSON.stringify(p)) : line;
    expect(await (await bundled()).after({ 'payloads.jsonl': (lines) => lines.flatMap(changeLine) })).toEqual([
      problem,
    ]);
  });

  it.each([
    ['a rewrite', (lines) => lines.with(ACTION, edited(lines[ACTION], 'attempt', 2)), 'history-differs 18-39'],
    ['a cut', (lines) => lines.slice(0, 30), 'log-truncated 30-39'],
  ])('finds %s that was signed again with the real key, which the key alone cannot', async (_, change, problem) => {
    const { bundle, ledger, key, early, kept } = await bundled();
    const lines = change(linesOf(bundle, 'entries.jsonl'));
    const forged = altered(bundle, {
      'entries.jsonl': () => lines,
      'payloads.jsonl': (payloads) => payloads.filter((line) => JSON.parse(line).seq < lines.length),
      checkpoint: () => [resigned(ledger, lines).trimEnd()],
    });
    expect(await checkBundle(forged, { key })).toMatchObject({ ok: true, trust: 'key', uncovered: lines.length });
    expect(found(await checkBundle(forged, { key, checkpoints: [kept, early] }))).toEqual([problem]);
  });

  it('finds a whole other ledger in its place, by the key or by the checkpoint', async () => {
    const [{ key, kept }, { bundle }] = [await bundled(), await bundled()];
    expect(found(await checkBundle(bundle, { key }))).toEqual(['key-mismatch']);
    expect(found(await checkBundle(bundle, { checkpoints: [kept] }))).toEqual(['checkpoint-signature']);
  });
});

onBothStores('guarantee 3', (fresh) => {
  async function stored() {
    const made = await history(await fresh());
    await dropGuards(made.location);
    const run = (statement, ...values) => sql(made.location, statement, ...values);
    const lines = (await run('SELECT bytes FROM entries ORDER BY seq')).map(({ bytes }) => bytes);
    const write = (seq, line) => run('UPDATE entries SET bytes = ? WHERE seq = ?', line, seq);
    return { ...made, run, lines, write, problems: async () => found(await checkStore(made.location, made.anchors)) };
  }

  it('finds an edit of each field, and narrows it by the stored checkpoints and tree', async () => {
    const { lines, write, problems } = await stored();
    for (const { field, value, also } of edits) {
      await write(ACTION, edited(lines[ACTION], field, value));
      const column = field === 'id' ? ['id-mismatch 21'] : [];
      const tree = ['v', 'seq'].includes(field) ? [] : ['tree-mismatch 16-31'];
      expect(await problems(), field).toEqual([...column, ...also, ...tree, 'entry-altered 18-39', REWRITTEN]);
    }
    await write(ACTION, lines[ACTION]);
    expect(await problems()).toEqual([]);
  });

  it('finds a swap', async () => {
    const { lines, write, problems } = await stored();
    await write(21, lines[22]);
    await write(22, lines[21]);
    expect(await problems()).toEqual(['entry-misplaced 21', 'entry-altered 18-39', REWRITTEN]);
  });

  const cut = (from) => [
    ...['entries', 'payloads', 'postings'].map((table) => `DELETE FROM ${table} WHERE seq >= ${from}`),
    `DELETE FROM checkpoints WHERE size > ${from}`,
  ];
  const move = (table, from, to) => (location) =>
    sql(
      location,
      `UPDATE ${table} SET ${location.database ? `seq = ${to}` : `key = key + ${(to - from) * 64}`} WHERE seq = ${from}`,
    );
  const alter = (location) =>
    rewritePayloads(location, (payload) =>
      payload.name === 'arguments' ? { ...payload, bytes: Buffer.from('1') } : payload,
    );
  const posting = (term, seq) => `INSERT INTO postings SELECT id, '${term}', 1000000, ${seq} FROM tenants`;
  it.each([
    ['a removal', ['DELETE FROM entries WHERE seq = 21'], ['entry-misplaced 21']],
    ['the removal of entry 0', ['DELETE FROM entries WHERE seq = 0'], ['entry-misplaced 0', 'entry-altered 0']],
    ['a move far away', [move('entries', 39, 100_000_000_000)], ['entry-misplaced 39']],
    ['a cut tail', cut(30), ['log-truncated 30-39']],
    ['an emptied log', cut(0), ['checkpoint-missing', 'genesis-invalid 0', 'log-truncated 0-39']],
    ['an altered payload', [alter], ['payload-altered 21']],
    ['a dropped payload', ['DELETE FROM payloads WHERE seq = 21'], ['payload-missing 21']],
    ['a payload moved past the end', [move('payloads', 1, 99)], ['payload-missing 1', 'payload-extra 99']],
    ['a changed id column', ["UPDATE entries SET id = 'other' WHERE seq = 21"], ['id-mismatch 21']],
    ['a damaged checkpoint', ["UPDATE checkpoints SET note = 'x' WHERE size = 18"], ['checkpoint-malformed']],
    ['a changed tree node', ["UPDATE nodes SET hash = 'x' WHERE position = 47"], ['tree-mismatch 16-31']],
    ['an action hidden from the index', ["DELETE FROM postings WHERE term = 't:pay'"], ['index-missing 21']],
    ['an action filed under another tool', [posting('t:read', 21)], ['index-extra 21']],
    ['an index line for an entry yet to come', [posting('t:pay', 41)], ['index-extra 41']],
    [
      'an action moved in time',
      ["UPDATE postings SET time = 5 WHERE term = 't:pay'"],
      ['index-extra 21', 'index-missing 21'],
    ],
  ])('finds %s', async (_, statements, expected) => {
    const { location, run, problems } = await stored();
    for (const step of statements) await (typeof step === 'string' ? run(step) : step(location));
    expect(await problems()).toEqual(expected);
  });

  it('finds a rewrite of entries, checkpoints, tree and index with the real key', async () => {
    const { ledger, location, key, run, lines, problems } = await stored();
    const forged = lines.with(ACTION, edited(lines[ACTION], 'body', { tool: 'read' }));
    await rewriteEntry(location, ACTION, forged[ACTION]);
    await run('UPDATE checkpoints SET note = ? WHERE size = ?', resigned(ledger, forged), SIZE);
    await reindex(ledger);
    expect(await checkStore(location, { key })).toMatchObject({ ok: true, trust: 'key', uncovered: SIZE });
    expect(await problems()).toEqual([REWRITTEN]);
  });
});

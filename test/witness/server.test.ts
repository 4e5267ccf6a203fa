import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, it, onTestFinished, vi } from 'vitest';
import { reindex } from '../../src/ledger/reindex.js';
import { limits } from '../../src/model/limits.js';
import { checkLedger } from '../../src/watch/ledger-findings.js';
import { addressesOf } from '../../src/witness/address.js';
import { append, appendReplies, checkStore, history, open, SIZE } from '../proof/fixtures.js';
import { serveHere } from '../support/server.js';
import { freshPostgres, freshSqlite, onBothStores, sql, withPostgres } from '../support/stores.js';
import { findingsIn, patiently, seat, sizeOf, startWitness } from './fixtures.js';

const submitting = (...witnesses) => ({ witnesses: addressesOf(witnesses), witnessEveryMs: 50 });
const eventually = (check) => vi.waitFor(check, patiently);

async function serving(location, options) {
  const server = await serveHere(location, options);
  const token = await server.token('viewer');
  const ask = (path, body?) => server.request(token, path, body);
  return { ...server, ask, status: async () => (await ask('/v1/checkpoints')).body };
}

/** On another machine, with a copy of the keys. */
async function elsewhere(location) {
  const { data } = await freshSqlite();
  cpSync(location.data, data, { recursive: true });
  return { ...location, data };
}

async function impostor(answer) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

it('submits while idle, and takes up again after the witness was away', async () => {
  const { ledger, location, key } = await history(await freshSqlite());
  const witness = await startWitness([key]);
  const { status, warnings, ask } = await serving(location, submitting(witness));
  const { size, checkpoint } = (await ask('/v1/checkpoint')).body;
  expect(checkpoint).toContain('\n— one.example ');
  const [first] = (await status()).witnesses;
  await eventually(async () => expect((await status()).witnesses[0].time > first.time).toBe(true));
  expect(await status()).toMatchObject({ size, witnesses: [{ name: 'one.example', size }] });

  await witness.stop();
  await eventually(async () => expect((await status()).witnesses[0].failure).toMatchObject({ refused: false }));
  await appendReplies(ledger, 2);
  await startWitness([], { data: witness.data, port: Number(new URL(witness.url).port) });
  await eventually(async () =>
    expect((await status()).witnesses).toEqual([{ name: 'one.example', size: size + 2, time: expect.any(String) }]),
  );
  expect(warnings[0]).toContain('one.example did not cosign. It could not be reached');
  expect(await findingsIn(ledger)).toEqual([]);
});

it('leaves a cosigned checkpoint when it stops, whatever another witness does', async () => {
  const { ledger, location, key } = await history(await freshSqlite());
  const [witness, other] = [await startWitness([key]), await startWitness([key], { name: 'two.example' })];
  const { stop } = await serving(location, { ...submitting(witness), witnessEveryMs: 3_600_000 });
  await appendReplies(ledger, 2);
  await stop();
  expect(await checkStore(location, { key, witnesses: [witness.key] })).toMatchObject({ ok: true, uncovered: 0 });

  const silent = { key: other.key, url: await impostor(() => {}) };
  const second = await serving(location, submitting(silent, witness));
  await appendReplies(ledger, 2);
  await second.stop();
  expect(await checkStore(location, { key, witnesses: [witness.key] })).toMatchObject({ ok: true, uncovered: 0 });
});

it.each([
  [
    'a cosignature by another key',
    'no cosignature by its key',
    (response) => response.end(`— one.example ${'A'.repeat(104)}\n`),
  ],
  ['a redirect', 'answered 307', (response) => response.writeHead(307, { location: '/elsewhere' }).end()],
  ['too long an answer', 'too long', (response) => response.end('x'.repeat(limits.witnessMessageBytes + 1))],
  ['conflicts without end', 'every attempt', (response) => response.writeHead(409).end('3\n')],
  ['that it does not know the ledger', 'custody key', (response) => response.writeHead(404).end()],
])('stores nothing, and warns once, if a witness answers %s', async (_, words, answer) => {
  const { ledger } = await history(await freshSqlite());
  const url = await impostor((_, response) => answer(response));
  const { submit, warnings } = seat(ledger, { key: (await startWitness([])).key, url });
  await submit();
  await submit();
  expect(warnings).toEqual([expect.stringContaining(words)]);
  expect(await ledger.store.tables.cosignatures()).toEqual([]);
});

withPostgres('several servers on one PostgreSQL', () => {
  it('share witnesses through writes and a rotation, with no false alarm', async () => {
    const { ledger, location, key } = await history(await freshPostgres());
    const witnesses = [await startWitness([key]), await startWitness([key], { name: 'two.example' })];
    const options = { ...submitting(...witnesses), witnessEveryMs: 5, verifyEveryMs: 200 };
    const servers = await Promise.all([1, 2, 3].map(() => serving(location, options)));
    for (let round = 0; round < 40; round++) await (round === 20 ? ledger.rotateKey() : appendReplies(ledger, 3));
    const anchors = { key, witnesses: witnesses.map(({ key }) => key) };
    await eventually(async () =>
      expect(await checkStore(location, anchors)).toMatchObject({ ok: true, trust: 'witnessed', uncovered: 0 }),
    );
    expect(await findingsIn(ledger)).toEqual([]);
    expect([
      ...witnesses.flatMap(({ memory }) => memory.forks()),
      ...servers.flatMap(({ warnings }) => warnings),
    ]).toEqual([]);
  });

  it('record one refusal once', async () => {
    const { ledger, location, key } = await history(await freshPostgres());
    const witness = await startWitness([key]);
    const ahead = ledger.keys.sign(`${ledger.genesis.origin}\n1000\n${'A'.repeat(43)}=\n`);
    await fetch(`${witness.url}/add-checkpoint`, { method: 'POST', body: `old 0\n\n${ahead}` });
    for (const { status } of await Promise.all([1, 2].map(() => serving(location, submitting(witness))))) {
      await eventually(async () => expect((await status()).witnesses[0].failure).toMatchObject({ refused: true }));
    }
    expect(await findingsIn(ledger)).toMatchObject([{ kind: 'witness-refused', detail: { reason: 'rollback' } }]);
  });

  it('all stop signing once one has found damage, and record it once', async () => {
    const { ledger, location } = await history(await freshPostgres());
    const [one, other] = [await serving(location, {}), await serving(await elsewhere(location), {})];
    for (const { status } of [one, other])
      await eventually(async () => expect((await status()).verified.result.ok).toBe(true));
    await sql(location, 'DELETE FROM payloads WHERE seq = 7');
    expect((await one.ask('/v1/verifications', {})).body.result.ok).toBe(false);
    await eventually(() => expect(other.warnings.join()).toContain('signing have stopped'));
    expect(await findingsIn(ledger)).toMatchObject([{ kind: 'ledger-damaged' }]);
    for (const server of [one, other]) await expect(server.stop()).rejects.toThrow('No last checkpoint');
  });
});

onBothStores('the check in the background', (fresh) => {
  it('stops the signing and raises a finding, through a restart, until the damage is repaired', async () => {
    const { ledger, location, key } = await history(await fresh());
    const witness = await startWitness([key]);
    const options = { ...submitting(witness), verifyEveryMs: 50 };
    const first = await serving(location, options);
    await eventually(async () => expect((await first.status()).verified.result).toMatchObject({ ok: true }));

    const [{ bytes }] = await sql(location, 'SELECT sealed AS bytes FROM payloads WHERE seq = 7');
    await sql(location, 'UPDATE payloads SET sealed = ? WHERE seq = 7', Buffer.from('"doctored"'));
    await eventually(() =>
      expect(first.warnings.join()).toContain('Checking for damage for the tenant "default" failed'),
    );
    expect(await first.status()).toMatchObject({
      verified: { result: { ok: false } },
      signingStopped: expect.stringContaining('7'),
    });
    const { size } = await ledger.store.tables.latestCheckpoint();
    await appendReplies(ledger, 2);
    await expect(first.stop()).rejects.toThrow('signing have stopped');

    const second = await serving(location, options);
    expect((await second.ask('/v1/checkpoint')).body.error.code).toBe('tampered');
    await expect(ledger.rotateKey()).rejects.toMatchObject({ code: 'tampered' });
    expect((await ledger.store.tables.latestCheckpoint()).size).toBe(size);
    expect(sizeOf(witness.memory.ledgers()[0].head)).toBeLessThanOrEqual(size);

    await sql(location, 'UPDATE payloads SET sealed = ? WHERE seq = 7', bytes);
    await eventually(async () => expect(sizeOf(witness.memory.ledgers()[0].head)).toBe(await ledger.size()));
    expect(await findingsIn(ledger)).toMatchObject([
      { kind: 'ledger-damaged', detail: { problems: ['payload-altered'] } },
    ]);
  });
});

it('reports the same damage afresh only after it was acknowledged and repaired', async () => {
  const { ledger, location } = await history(await freshSqlite());
  const damage = () => sql(location, 'DELETE FROM postings WHERE seq = ?', SIZE - 1);
  await damage();
  await checkLedger(ledger);
  await append(ledger, { kind: 'acknowledgement', parent: (await findingsIn(ledger))[0].id });
  await checkLedger(ledger);
  expect(await findingsIn(ledger)).toHaveLength(1);
  await reindex(await open(location));
  await checkLedger(ledger);
  await ledger.checkpoint();
  await damage();
  await checkLedger(ledger);
  expect(await findingsIn(ledger)).toHaveLength(2);
});

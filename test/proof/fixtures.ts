import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { onTestFinished } from 'vitest';
import { bundleIn } from '../../src/ledger/bundle-folder.js';
import { exportBundle } from '../../src/ledger/export.js';
import { storeHooks } from '../../src/ledger/store-hooks.js';
import { verifyStore } from '../../src/ledger/verify-store.js';
import { indexes, openLedger } from '../../src/operations/open-ledger.js';
import { Store } from '../../src/store/store.js';
import { verifyBundle } from '../../src/verify.js';
import { scratch } from '../support/scratch.js';
import { type Location, sql } from '../support/stores.js';

export async function open(location: Location) {
  const { ledger } = await openLedger(location, 'create').then((opened) => {
    onTestFinished(() => opened.close().catch(() => {}));
    return opened;
  });
  return ledger;
}

export const append = (ledger, draft) =>
  ledger.transact((transaction) => transaction.append({ basis: 'reported', body: {}, ...draft }));

export const appendReplies = (ledger, count, fields = {}) =>
  Promise.all(
    Array.from({ length: count }, (_, n) =>
      append(ledger, { kind: 'reply', payloads: { content: `reply ${n}` }, ...fields }),
    ),
  );

/** The position in `history` of an action that has every field of the envelope. */
export const ACTION = 21;
export const SIZE = 40;

/** A ledger of one run, with stored checkpoints of sizes 1, 18 and 40. */
export async function history(location: Location) {
  const ledger = await open(location);
  const run = await ledger.transact((transaction) => {
    const id = transaction.newId();
    return transaction.append({
      kind: 'trigger',
      id,
      run: id,
      basis: 'reported',
      body: {},
      payloads: { content: 'Pay' },
    }).id;
  });
  const inRun = { run, parent: run };
  const [cause] = await appendReplies(ledger, 16, inRun);
  const early = await ledger.checkpoint();
  await appendReplies(ledger, 3, inRun);
  await append(ledger, {
    kind: 'action',
    ...inRun,
    causes: [cause.id],
    actor: { type: 'agent', id: 'clerk' },
    grant: cause.id,
    attempt: 1,
    at: 1000,
    body: { tool: 'pay' },
    payloads: { arguments: { cents: 100 }, source: { format: 'test', id: 'call-1' } },
  });
  await appendReplies(ledger, SIZE - ACTION - 1, inRun);
  const kept = await ledger.checkpoint();
  const { key } = ledger.genesis;
  return { ledger, location, run, early, kept, key, anchors: { key, checkpoints: [kept] } };
}

export async function erase(ledger, location: Location, entries: number[]) {
  const erasure = await append(ledger, { kind: 'erasure', body: { entries } });
  for (const seq of entries) {
    await sql(location, 'DELETE FROM payloads WHERE seq = ?', seq);
    const filed = "FROM postings WHERE seq = ? AND term LIKE 's:%'";
    await sql(location, `DELETE FROM tallies WHERE term IN (SELECT term ${filed})`, seq);
    await sql(location, `DELETE ${filed}`, seq);
  }
  return erasure;
}

export async function checkStore(location: Location, anchors = {}) {
  const store = await Store.open(location, { create: false }, storeHooks(location.data, indexes));
  try {
    return await verifyStore((await store.tenant('default')).tables, { ...anchors, data: location.data, indexes });
  } finally {
    await store.close();
  }
}

export async function exported(ledger, options = {}) {
  return (await exportBundle(ledger, { out: join(scratch(), 'bundle'), ...options })).out;
}

export const checkBundle = (folder, anchors = {}) => verifyBundle(bundleIn(folder), anchors);

export const linesOf = (folder, name) => readFileSync(join(folder, name), 'utf8').split('\n').slice(0, -1);

/** A copy of a bundle with the lines of some files changed. */
export function altered(folder, changes: Record<string, (lines: string[]) => string[]>) {
  const copy = join(scratch(), 'altered');
  cpSync(folder, copy, { recursive: true });
  for (const [name, change] of Object.entries(changes)) {
    writeFileSync(
      join(copy, name),
      change(linesOf(copy, name))
        .map((line) => `${line}\n`)
        .join(''),
    );
  }
  return copy;
}

/** A zip of these folders, each under its key. */
export async function zipped(folders: Record<string, string>, options = {}): Promise<Buffer> {
  const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, ...options });
  for (const [inside, folder] of Object.entries(folders)) {
    for (const name of readdirSync(folder))
      await zip.add(`${inside}/${name}`, new Uint8ArrayReader(new Uint8Array(readFileSync(join(folder, name)))));
  }
  return Buffer.from(await zip.close());
}

/** Each problem as its code and its range. */
export const found = ({ problems }) =>
  problems.map(({ code, first, last }) =>
    first === undefined ? code : `${code} ${first}${last > first ? `-${last}` : ''}`,
  );

export const uncheckedIn = ({ unchecked }) => unchecked.map(({ code }) => code);

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ofKind } from '../../src/ledger/indexing.js';
import { verifyLive } from '../../src/ledger/verify-live.js';
import { listErasures, previewErasure, requestErasure } from '../../src/operations/erasure.js';
import { acknowledgeFinding, listFindings } from '../../src/operations/findings.js';
import { placeHold, releaseHold } from '../../src/operations/holds.js';
import { recordRetentionEvent, setRecordClass } from '../../src/operations/retention.js';
import { reportLeaps } from '../../src/retention/clock.js';
import { enforce } from '../../src/retention/enforcer.js';
import { governed } from '../support/governed.js';
import { postgresPrograms } from '../support/postgres-server.js';
import { sql } from '../support/stores.js';

export const DAY = 86_400_000;

/**
 * Those of the texts that stand in a file of the data folder, or in a dump of the database. Another process reads the
 * files, since closing one here would drop this process's SQLite locks.
 */
export function tracesOf({ data, database }, texts: string[]) {
  const big = { maxBuffer: 2 ** 30 };
  const stores = [execFileSync('find', [data, '-type', 'f', '-exec', 'cat', '{}', '+'], big)];
  if (database) {
    const url = new URL(database);
    const schema = url.searchParams.get('options')?.split('=')[1] ?? 'public';
    url.search = '';
    stores.push(execFileSync(join(postgresPrograms(), 'pg_dump'), ['--schema', schema, url.href], big));
  }
  // A dump spells payloads in hex.
  const spellings = (text) => [text, Buffer.from(text).toString('hex')];
  return texts.filter((text) => stores.some((bytes) => spellings(text).some((spelt) => bytes.includes(spelt))));
}

/** A governed ledger with the operations of retention at hand. */
export async function office(location, options = {}) {
  const gate = await governed(location, options);
  const { call, ledger, custody } = gate;
  return {
    ...gate,
    /** Time really passes, and a person says so where the ledger asks. */
    async advance(ms) {
      gate.advance(ms);
      await reportLeaps(ledger);
      const { findings } = await call(listFindings, { kind: 'clock-jump', open: true });
      for (const { id } of findings) await call(acknowledgeFinding, { finding: id, as: 'carol' });
    },
    /** The clock alone moves. */
    setClockBy: gate.advance,
    erase: (asked) => call(requestErasure, asked),
    preview: (asked) => call(previewErasure, asked),
    erasures: async () => (await call(listErasures, {})).erasures,
    hold: (asked) => call(placeHold, asked),
    release: ({ id }) => call(releaseHold, { hold: id }),
    keep: (name, terms) => call(setRecordClass, { name, ...terms }),
    event: (event, asked) => call(recordRetentionEvent, { event, ...asked }),
    enforce: () => enforce(ledger),
    all: (kind) => ledger.under([ofKind(kind)]),
    /** A run of this person's, set off by `content`. Gives its id. */
    runOf: (person, content, work = async (_run) => {}) =>
      custody.run({ person, agent: 'clerk', trigger: { content } }, async (run) => {
        await work(run);
        return run.id;
      }),
    /** Those of the texts that some payload still holds. */
    async kept(...texts: string[]) {
      const stored = (await sql(location, 'SELECT bytes FROM payloads')).map(({ bytes }) => String(bytes)).join('\n');
      return texts.filter((text) => stored.includes(text));
    },
    verifies: async () => expect((await verifyLive(ledger)).result).toMatchObject({ ok: true, problems: [] }),
  };
}

import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, vi } from 'vitest';
import { verifyStore } from '../../src/ledger/verify-store.js';
import { proposeAction } from '../../src/operations/actions.js';
import { indexes } from '../../src/operations/open-ledger.js';
import { openRun } from '../../src/operations/runs.js';
import { freshSqlite } from '../support/stores.js';

export const HOUR = 3_600_000;

/** Moves the clock of everything in this process, a server included. */
export function passTime(ms: number) {
  const now = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true, now: now + ms });
  onTestFinished(() => void vi.useRealTimers());
}

/** An answer in one word: its reason if it was denied, or else its status. */
export const word = ({ status, reason }) => reason ?? status;

/** Proposes one call in a new run, as a person's clerk or under a standing grant. */
export async function once({ call }, who: string | { token: string }, tool, args) {
  const [named, standing] = typeof who === 'string' ? [{ person: who, agent: 'clerk' }] : [{}, who.token];
  const opened = await call(openRun, { ...named, trigger: { content: 'go' } }, standing);
  if (opened.status === 'denied') return opened;
  return { ...(await call(proposeAction, { tool, arguments: args }, opened.token)), run: opened.id };
}

/** A gate on a copy of the ledger that the first release wrote, with its contract and what it issued. */
export async function released(open) {
  const golden = (name) => fileURLToPath(new URL(`../golden/format-1-limits/${name}`, import.meta.url));
  const location = await freshSqlite();
  cpSync(golden('data'), location.data, { recursive: true });
  writeFileSync(join(location.data, 'custody.sqlite'), gunzipSync(readFileSync(golden('custody.sqlite.gz'))));
  const gate = await open({ location, contract: null });
  const issued = JSON.parse(readFileSync(golden('issued.json'), 'utf8'));
  return { gate, issued, yaml: readFileSync(golden('custody.yaml'), 'utf8') };
}

export async function verifies({ local, location }) {
  const report = await verifyStore(local.ledger.store.tables, { data: location.data, indexes });
  expect(report).toMatchObject({ ok: true, problems: [] });
}

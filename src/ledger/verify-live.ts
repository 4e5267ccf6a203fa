import type { Verification } from '../proof/verifier/report.js';
import type { Ledger } from './ledger.js';
import { verifyStore } from './verify-store.js';

export interface Verified {
  /** When the check began, in RFC 3339. */
  readonly time: string;
  readonly result: Verification;
}

const running = new WeakMap<Ledger, Promise<Verified>>();
const latest = new WeakMap<Ledger, Verified>();

/** Checks the store behind an open ledger. All who ask while a check runs share its answer. */
export function verifyLive(ledger: Ledger): Promise<Verified> {
  const shared = running.get(ledger) ?? check(ledger).finally(() => running.delete(ledger));
  running.set(ledger, shared);
  return shared;
}

/** It is kept in memory alone: a store that was tampered with could say anything of itself. */
export function lastVerification(ledger: Ledger): Verified | undefined {
  return latest.get(ledger);
}

async function check(ledger: Ledger): Promise<Verified> {
  const time = new Date(ledger.now).toISOString();
  const verified = { time, result: await verifyStore(ledger.store.tables, ledger.options) };
  latest.set(ledger, verified);
  return verified;
}

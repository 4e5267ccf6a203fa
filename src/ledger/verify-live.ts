import type { ProblemCode, Verification } from '../proof/verifier/report.js';
import { internalsOf } from './internals.js';
import type { Ledger } from './ledger.js';
import { hasErasureFrom, verifyStore } from './verify-store.js';

export interface Verified {
  /** When the check began, in RFC 3339. */
  readonly time: string;
  readonly result: Verification;
}

/** The problems that a check reports if content is erased while it runs. */
const LIKE_ERASURE: readonly ProblemCode[] = ['payload-missing', 'index-missing', 'index-extra'];

const running = new WeakMap<Ledger, Promise<Verified | undefined>>();
const latest = new WeakMap<Ledger, Verified>();

/**
 * Checks the store behind an open ledger. All who ask while a check runs share its answer, which is undefined if
 * content kept being erased while it ran.
 */
export function verifyLive(ledger: Ledger, stopping?: AbortSignal): Promise<Verified | undefined> {
  const shared = running.get(ledger) ?? check(ledger, stopping).finally(() => running.delete(ledger));
  running.set(ledger, shared);
  return shared;
}

/** It is kept in memory alone: a store that was tampered with could say anything of itself. */
export function lastVerification(ledger: Ledger): Verified | undefined {
  return latest.get(ledger);
}

async function check(ledger: Ledger, stopping?: AbortSignal): Promise<Verified | undefined> {
  const { tables } = internalsOf(ledger).store;
  const time = new Date(ledger.now).toISOString();
  const result = await verifyStore(tables, { ...ledger.options, stopping });
  const mayBeErasure = !result.ok && result.problems.every(({ code }) => LIKE_ERASURE.includes(code));
  if (mayBeErasure && (await hasErasureFrom(tables, result.size))) return undefined;
  latest.set(ledger, { time, result });
  return { time, result };
}

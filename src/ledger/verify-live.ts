import type { Anchors } from '../proof/verifier/anchors.js';
import type { Problem, ProblemCode, Verification } from '../proof/verifier/report.js';
import type { TenantStore } from '../store/store.js';
import type { DamageStop } from './damage-stop.js';
import { internalsOf } from './internals.js';
import type { Ledger } from './ledger.js';
import type { Pace } from './pacing.js';
import { hasErasureFrom, type VerifyOptions, verifyStore } from './verify-store.js';

export interface Verified {
  /** When the check began, in RFC 3339. */
  readonly time: string;
  readonly result: Verification;
}

/** The problems that a check reports if content is erased while it runs. */
const LIKE_ERASURE: readonly ProblemCode[] = ['payload-missing', 'index-missing', 'index-extra', 'tally-mismatch'];

/** A wrong key or another ledger's checkpoint gives these too, and such a slip must not stop a sound ledger. */
const ABOUT_ANCHORS: readonly ProblemCode[] = [
  'key-mismatch',
  'checkpoint-signature',
  'history-differs',
  'log-truncated',
  'witnesses-too-few',
  'cosignature-invalid',
];

const running = new WeakMap<Ledger, { readonly pace: Pace; readonly answer: Promise<Verified | undefined> }>();
const latest = new WeakMap<Ledger, Verified>();

/**
 * Checks the store behind an open ledger, and imposes or lifts its stop. All who ask while a check runs share its
 * answer, which is undefined if the store was being erased from or mended meanwhile.
 */
export function verifyLive(ledger: Ledger, pace: Pace = {}): Promise<Verified | undefined> {
  const shared = running.get(ledger) ?? { pace, answer: check(ledger, pace).finally(() => running.delete(ledger)) };
  shared.pace.isBackground &&= pace.isBackground;
  running.set(ledger, shared);
  return shared.answer;
}

/** It is kept in memory alone: a store that was tampered with could say anything of itself. */
export function lastVerification(ledger: Ledger): Verified | undefined {
  return latest.get(ledger);
}

async function check(ledger: Ledger, pace: Pace): Promise<Verified | undefined> {
  const time = new Date(ledger.now).toISOString();
  const { data, indexes } = ledger.options;
  const options = { data, indexes, pace };
  const { result, isSettled } = await verifyAndStop(internalsOf(ledger).store, ledger.damageStop, options);
  if (!isSettled) return undefined;
  latest.set(ledger, { time, result });
  return { time, result };
}

/** Damage imposes the stop, and a whole check that finds none lifts it. */
export async function verifyAndStop(
  store: TenantStore,
  stop: DamageStop | undefined,
  options: VerifyOptions,
): Promise<{ result: Verification; isSettled: boolean }> {
  const isStopped = async (): Promise<boolean> => (await stop?.read().catch(() => stop.reason)) !== undefined;
  // A stop that another process imposes meanwhile may be for damage that this check had already passed.
  const wasStopped = await isStopped();
  // Looking into SQLite's pages holds the thread, so a server does it only as the last step before it lifts a stop.
  const inspect = options.inspect ?? (wasStopped ? (isSound: boolean) => (isSound ? store.inspect() : []) : undefined);
  const result = await verifyStore(store.tables, { ...options, inspect });
  if (result.ok) {
    const isWhole = !result.unchecked.some(({ code }) => code === 'index');
    // Someone who may only read still gets the result, and the stop stands.
    if (wasStopped && isWhole) await stop?.lift().catch(() => {});
    return { result: wasStopped && !isWhole ? withStop(result, stop?.reason) : result, isSettled: true };
  }
  const mayBeErasure = result.problems.every(({ code }) => LIKE_ERASURE.includes(code));
  const wasMended = wasStopped && !(await isStopped());
  if (wasMended || (mayBeErasure && (await hasErasureFrom(store.tables, result.size)))) {
    return { result, isSettled: false };
  }
  const damage = result.problems.find((problem) => isDamage(problem, options));
  if (damage) await stop?.impose(damage.message);
  return { result, isSettled: true };
}

/** A check that could not read the index must not pass for a clean bill of health. */
function withStop(result: Verification, reason = ''): Verification {
  const message = `The damage for which this ledger is stopped. It stays stopped. ${reason}`.trim();
  return { ...result, unchecked: [{ code: 'index', message }, ...result.unchecked] };
}

function isDamage({ code }: Problem, { key, checkpoints = [], witnesses = [] }: Anchors): boolean {
  const hasAnchors = key !== undefined || checkpoints.length + witnesses.length > 0;
  return !hasAnchors || !ABOUT_ANCHORS.includes(code);
}

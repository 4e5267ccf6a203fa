import { messageOf } from '../model/errors.js';
import type { LEDGER_FINDING_KINDS } from '../model/findings.js';
import type { JsonObject } from '../model/json.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Verified, verifyLive } from '../ledger/verify-live.js';
import { hasErasureFrom } from '../ledger/verify-store.js';
import type { Address } from '../ledger/witnesses/address.js';
import { Panel } from '../ledger/witnesses/panel.js';
import type { Problem, ProblemCode } from '../proof/verifier/report.js';
import { recordFinding } from './findings.js';

/** What an erasure looks like to a check that it overtakes. */
const LIKE_ERASURE: readonly ProblemCode[] = ['payload-missing', 'index-missing', 'index-extra'];

/** Has this process submit the ledger's checkpoints to the witnesses, and raise a finding if one refuses. */
export function seatWitnesses(
  ledger: Ledger,
  addresses: readonly Address[],
  onWarning: (message: string) => void,
): Panel | undefined {
  if (addresses.length === 0) return undefined;
  return new Panel(ledger, addresses, {
    onWarning,
    onRefusal: ({ witness, reason, about, message }) =>
      raise(ledger, 'witness-refused', [witness, reason, about], `The witness ${witness} refused to cosign. ${message}`, {
        witness,
        reason,
      }).catch((error) => onWarning(`A witness's refusal could not be recorded. ${messageOf(error)}`)),
  });
}

/** Verifies the store. Damage stops the signing and raises a finding; a check that passes lets signing resume. */
export async function checkLedger(ledger: Ledger, stopping?: AbortSignal): Promise<Verified> {
  const verified = await verifyLive(ledger, stopping);
  const { ok, problems, size } = verified.result;
  if (ok) ledger.signingStop.lift();
  const wasOvertaken = !ok && (await hasErasureFrom(ledger.store.tables, size));
  const damage = problems.filter(({ code }) => !(wasOvertaken && LIKE_ERASURE.includes(code)));
  if (damage[0]) await stopSigning(ledger, damage[0], damage);
  return verified;
}

async function stopSigning(ledger: Ledger, { message }: Problem, damage: readonly Problem[]): Promise<void> {
  ledger.signingStop.impose(message);
  // The latest checkpoint stays the same for as long as the stop lasts, and so names the incident.
  const signed = (await ledger.store.tables.latestCheckpoint())?.size ?? 0;
  const detail = { signed, problems: [...new Set(damage.map(({ code }) => code))] };
  const words = `The ledger failed its own check, so signing has stopped. ${message}`;
  // A ledger may be too damaged to take an entry. The stop stands all the same, and says why.
  await raise(ledger, 'ledger-damaged', [String(signed)], words, detail).catch(() => {});
}

function raise(
  ledger: Ledger,
  kind: (typeof LEDGER_FINDING_KINDS)[number],
  about: readonly string[],
  message: string,
  detail: JsonObject,
): Promise<void> {
  const found = { id: ledger.digest('finding', kind, ...about), kind, suspicion: { message, evidence: [] } };
  return ledger.transact((transaction) => recordFinding(transaction, found, { message, detail }));
}

import { childOf } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Pace } from '../ledger/pacing.js';
import { type Verified, verifyLive } from '../ledger/verify-live.js';
import { CustodyError, messageOf } from '../model/errors.js';
import type { LEDGER_FINDING_KINDS } from '../model/findings.js';
import type { Id } from '../model/ids.js';
import type { JsonObject } from '../model/json.js';
import type { Problem } from '../proof/verifier/report.js';
import type { WitnessAddress } from '../witness/address.js';
import type { WitnessRefusal } from '../witness/client.js';
import { WitnessPanel } from '../witness/panel.js';
import { recordFinding } from './findings.js';

type Kind = (typeof LEDGER_FINDING_KINDS)[number];

/** Has this process submit the ledger's checkpoints to the witnesses, and raise a finding if one refuses. */
export function useWitnesses(
  ledger: Ledger,
  addresses: readonly WitnessAddress[],
  onWarning: (message: string) => void,
): WitnessPanel | undefined {
  if (addresses.length === 0) return undefined;
  const onRefusal = (refusal: WitnessRefusal): Promise<void> =>
    raiseRefusal(ledger, refusal).catch((error) =>
      onWarning(`A witness's refusal could not be recorded. ${messageOf(error)}`),
    );
  return new WitnessPanel(ledger, addresses, { onWarning, onRefusal });
}

/** Verifies the store. Damage stops the ledger and raises a finding; a check that passes lifts the stop. */
export async function checkLedger(ledger: Ledger, pace?: Pace): Promise<Verified> {
  const verified = await verifyLive(ledger, pace);
  if (!verified) {
    throw new CustodyError('conflict', 'Content was erased, or the store was mended, during the check. Verify again.');
  }
  const { problems } = verified.result;
  // A ledger may be too damaged to take an entry. The stop stands all the same, and says why.
  if (problems[0]) await raiseDamage(ledger, problems[0], problems).catch(() => {});
  return verified;
}

/** Raised once for each archive, which never comes to agree with the ledger again. */
export function raiseArchiveDiffers(ledger: Ledger, archive: string, message: string): Promise<void> {
  return raise(ledger, 'archive-differs', ledger.digest('finding', 'archive-differs', archive), message, { archive });
}

export function raiseWebhookGone(ledger: Ledger, id: Id, message: string, origin: string): Promise<void> {
  return raise(ledger, 'webhook-gone', id, message, { origin });
}

function raiseRefusal(ledger: Ledger, { witness, reason, about, message }: WitnessRefusal): Promise<void> {
  const id = ledger.digest('finding', 'witness-refused', witness, reason, about);
  return raise(ledger, 'witness-refused', id, `The witness ${witness} refused to cosign. ${message}`, {
    witness,
    reason,
  });
}

async function raiseDamage(ledger: Ledger, first: Problem, problems: readonly Problem[]): Promise<void> {
  const message = `The ledger failed its own check, so admission and signing have stopped. ${first.message}`;
  const detail = { problems: [...new Set(problems.map(({ code }) => code))] };
  await raise(ledger, 'ledger-damaged', await incidentOf(ledger, first), message, detail);
}

/** Every server gives the same damage the same id. If it recurs after it was acknowledged and signed over, it gets a new one. */
async function incidentOf(ledger: Ledger, { code, first }: Problem): Promise<Id> {
  const signed = (await ledger.latestCheckpoint())?.size ?? 0;
  for (let count = 0; ; count++) {
    const id = ledger.digest('finding', 'ledger-damaged', code, String(first), String(count));
    const children = await ledger.under([childOf(id)]);
    if (!children.some(({ kind, seq }) => kind === 'acknowledgement' && seq < signed)) return id;
  }
}

async function raise(ledger: Ledger, kind: Kind, id: Id, message: string, detail: JsonObject): Promise<void> {
  const found = { id, kind, suspicion: { about: [], message, evidence: [] } };
  await ledger.transact((transaction) => recordFinding(transaction, found, { message, detail }));
}

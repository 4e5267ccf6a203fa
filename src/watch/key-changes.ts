import type { Enrolled } from '../authority/enrolment.js';
import type { Transaction } from '../ledger/transaction.js';
import { recordFinding } from './findings.js';

/** The message names nobody, since a finding would outlast the erasure of a name. */
export async function raiseKeyChange(transaction: Transaction, { member, entry, keyChange }: Enrolled): Promise<void> {
  if (!keyChange) return;
  const what = keyChange === 'key-added' ? 'was given another signing key' : 'had a signing key replaced';
  const message =
    `The person ${member.id} ${what}. Check with them that the new key is theirs. ` +
    '`custody person list` shows who enrolled it.';
  const found = { id: transaction.newId(), kind: keyChange, suspicion: { about: [], message, evidence: [entry.id] } };
  await recordFinding(transaction, found, { message, detail: { person: member.id } });
}

// The ledger's own key signs each plan that passes its checks: `custody-plan-v1`, a newline, the plan's statement as
// canonical JSON, and a newline. No checkpoint can start so, since a checkpoint's first line is the ledger's origin.
import { statementOf } from '../authority/signatures.js';
import type { LedgerKeys } from '../ledger/keys.js';
import type { Entry } from '../model/entry.js';
import { canonicalJson } from '../model/json.js';
import { parseVerifierKey, type VerifierKey } from '../proof/note.js';
import { decode, encode, utf8, verifyEd25519 } from '../proof/primitives.js';

function signedText(origin: string, plan: Entry<'plan'>): string {
  return `custody-plan-v1\n${canonicalJson(statementOf(origin, plan))}\n`;
}

export function signPlan(keys: LedgerKeys, key: VerifierKey, plan: Entry<'plan'>): string {
  return encode(keys.require(key).sign(utf8(signedText(keys.genesis.origin, plan))), 'base64url');
}

/** `key` is the one that was in force at the plan. */
export function isPlanSigned(
  { origin, key }: { origin: string; key: string },
  plan: Entry<'plan'>,
  signature: string,
): boolean {
  const bytes = decode(signature, 'base64url');
  return !!bytes && verifyEd25519(parseVerifierKey(key).publicKey, utf8(signedText(origin, plan)), bytes);
}

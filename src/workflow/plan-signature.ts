// The ledger's own key signs each plan that passes its checks: `custody-plan-v1`, a newline, the plan's statement as
// canonical JSON, and a newline. No checkpoint can start so, since a checkpoint's first line is the ledger's origin.
import { statementOf } from '../authority/signatures.js';
import type { LedgerKeys } from '../ledger/keys.js';
import type { Body, Entry } from '../model/entry.js';
import { canonicalJson } from '../model/json.js';
import { parseNote, parseVerifierKey } from '../proof/note.js';
import { decode, encode, utf8, verifyEd25519 } from '../proof/primitives.js';

function signedText(origin: string, plan: Entry<'plan'>): string {
  return `custody-plan-v1\n${canonicalJson(statementOf(origin, plan))}\n`;
}

export function signPlan(keys: LedgerKeys, plan: Entry<'plan'>): string {
  const [signature] = parseNote(keys.sign(signedText(keys.genesis.origin, plan))).signatures;
  return encode(signature?.bytes as Uint8Array, 'base64url');
}

export function isPlanSigned({ origin, key }: Body<'genesis'>, plan: Entry<'plan'>, signature: string): boolean {
  const bytes = decode(signature, 'base64url');
  return !!bytes && verifyEd25519(parseVerifierKey(key).publicKey, utf8(signedText(origin, plan)), bytes);
}

import type { Entry } from '../model/entry.js';
import { canonicalJson } from '../model/json.js';
import { decode, utf8, verifyEd25519 } from '../proof/primitives.js';
import type { Statement } from './statement.js';

export type Signable = Entry<'action' | 'contract-proposal' | 'plan'>;

export type AnswerKind = 'approval' | 'rejection';

export interface Signed {
  /** An Ed25519 public key, in base64url. */
  readonly key: string;
  readonly signature: string;
}

export function statementOf(origin: string, { kind, id, run = '', body, payloads }: Signable): Statement {
  if (kind === 'contract-proposal') return { origin, proposal: id, digest: body.digest, contract: body.base };
  if (kind === 'plan') {
    const { version, contract, expires } = body;
    return { origin, plan: id, run, version, content: payloads?.plan ?? '', contract, expires };
  }
  const withheld = payloads?.withheld ? { withheld: payloads.withheld } : {};
  const { tool, contract = '', expires = 0 } = body;
  return { origin, action: id, tool, arguments: payloads?.arguments ?? '', ...withheld, contract, expires };
}

/** The first line keeps a rejection from passing as an approval, and either from passing as anything else. */
export function signedBytes(answer: AnswerKind, statement: Statement): Uint8Array {
  return utf8(`custody-${answer}-v1\n${canonicalJson(statement)}`);
}

export function isSigned(answer: AnswerKind, statement: Statement, { key, signature }: Signed): boolean {
  const [publicKey, bytes] = [decode(key, 'base64url'), decode(signature, 'base64url')];
  return publicKey?.length === 32 && !!bytes && verifyEd25519(publicKey, signedBytes(answer, statement), bytes);
}

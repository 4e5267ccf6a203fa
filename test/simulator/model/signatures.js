// Approvals, as `docs/format.md` gives them.
import { verify } from 'node:crypto';

/** The keys are in canonical order. */
export function signedBytes(answer, origin, { id, body: { tool, contract, expires }, payloads }) {
  const statement = { action: id, arguments: payloads.arguments, contract, expires, origin, tool };
  return Buffer.from(`custody-${answer}-v1\n${JSON.stringify(statement)}`);
}

export function approves({ body: { key, signature } }, origin, action) {
  const publicKey = { format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: key } };
  return verify(null, signedBytes('approval', origin, action), publicKey, Buffer.from(signature, 'base64url'));
}

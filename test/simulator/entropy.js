// Importing this takes over the process's randomness, so that a seed fixes every id, salt, token and key.
import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import { diceFor } from './dice.js';

let dice = diceFor('');

export function seedEntropy(seed) {
  dice = diceFor(`entropy ${seed}`);
}

/** From a JWK, since OpenSSL takes far longer over DER. Node derives the public half, and only asks that `x` be text. */
export function newKeyPair() {
  const key = { kty: 'OKP', crv: 'Ed25519', d: dice.bytes(32).toString('base64url'), x: '' };
  const privateKey = crypto.createPrivateKey({ format: 'jwk', key });
  return { privateKey, publicKey: crypto.createPublicKey(privateKey) };
}

const { createPrivateKey } = crypto;
const parsed = new Map();
/** Every start of a server reads the same few keys, and parsing one costs as much as several requests. */
crypto.createPrivateKey = (key) => {
  if (typeof key !== 'string') return createPrivateKey(key);
  if (!parsed.has(key)) parsed.set(key, createPrivateKey(key));
  return parsed.get(key);
};
Math.random = () => dice.fraction();
crypto.randomFillSync = (buffer) => buffer.fill(dice.bytes(buffer.length));
crypto.generateKeyPairSync = newKeyPair;
syncBuiltinESMExports();

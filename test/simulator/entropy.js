// Importing this takes over the process's randomness, so that a seed fixes every id, salt, token and key.
import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import { diceFor } from './dice.js';

let dice = diceFor('');

export function seedEntropy(seed) {
  dice = diceFor(`entropy ${seed}`);
  verified.clear();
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

const { verify } = crypto;
const verified = new Map();
/** After each failed commit a server checks the same checkpoint again. The same bytes and key get the same answer. */
crypto.verify = (algorithm, message, key, signature) => {
  const { x } = key.format === 'jwk' ? key.key : key.export({ format: 'jwk' });
  const question = [algorithm, x, ...[message, signature].map((bytes) => Buffer.from(bytes).toString('hex'))].join();
  if (!verified.has(question)) verified.set(question, verify(algorithm, message, key, signature));
  return verified.get(question);
};

Math.random = () => dice.fraction();
crypto.randomFillSync = (buffer) => buffer.fill(dice.bytes(buffer.length));
crypto.generateKeyPairSync = newKeyPair;
syncBuiltinESMExports();

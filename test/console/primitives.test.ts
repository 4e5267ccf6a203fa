import { generateKeyPairSync, sign } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import * as browser from '../../console/primitives.js';
import * as node from '../../src/proof/primitives.js';

const encodings = fc.constantFrom('base64', 'base64url', 'hex');
const plain = (value) => (value instanceof Uint8Array ? [...value] : value);
const [ours, theirs] = [browser, node];
function agree(name: string, ...args) {
  expect(plain(ours[name](...args)), name).toEqual(plain(theirs[name](...args)));
}

it("gives the browser each of Node's primitives", () => {
  expect(Object.keys(browser).sort()).toEqual(Object.keys(node).sort());
});

it('hashes, compares and encodes alike', () => {
  const text = fc.string({ unit: fc.integer({ min: 0, max: 0xffff }).map((unit) => String.fromCharCode(unit)) });
  fc.assert(
    fc.property(fc.uint8Array(), fc.uint8Array(), encodings, text, (a, b, encoding, text) => {
      for (const name of ['sha256', 'sha256Text', 'sameBytes']) agree(name, a, b);
      agree('encode', a, encoding);
      agree('decode', node.encode(a, encoding), encoding);
      agree('utf8', text);
    }),
  );
});

it('refuses the same misspelt bytes', () => {
  const spelling = fc.string({ unit: fc.constantFrom(...'AQgwaf01+/-_= \n'), maxLength: 8 });
  fc.assert(
    fc.property(spelling, encodings, (text, encoding) => agree('decode', text, encoding)),
    { numRuns: 5000 },
  );
});

it('accepts a signature, and refuses the same damaged ones', () => {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const key = Buffer.from(publicKey.export({ format: 'jwk' }).x as string, 'base64url');
  const message = Buffer.from('a checkpoint');
  const signature = sign(null, message, privateKey);
  expect(browser.verifyEd25519(key, message, signature)).toBe(true);
  const flipped = (bytes: Buffer, at: number) => bytes.map((byte, place) => (place === at ? byte ^ 0x80 : byte));
  for (let at = 0; at < 64; at++) agree('verifyEd25519', key, message, flipped(signature, at));
  for (let at = 0; at < 32; at++) agree('verifyEd25519', flipped(key, at), message, signature);
  agree('verifyEd25519', key, message, signature.subarray(1));
});

import { generateKeyPairSync, sign } from 'node:crypto';
import { describe, expect } from 'vitest';
import { checkpointText, parseCheckpoint } from '../../src/proof/checkpoint.js';
import { formatVerifierKey, isSignedBy, parseVerifierKey, signNote, verifierKey } from '../../src/proof/note.js';
import { parseKeptCheckpoint } from '../../src/proof/verifier/anchors.js';
import { testParser } from './damage.js';

const { publicKey, privateKey } = generateKeyPairSync('ed25519');
const key = verifierKey('custody/test', Buffer.from(publicKey.export({ format: 'jwk' }).x, 'base64url'));
const text = checkpointText({ origin: key.name, size: 1024, root: Buffer.alloc(32, 7) });
const signed = signNote(text, key, (message) => sign(null, message, privateKey));
const base64 = (...parts) => Buffer.concat(parts).toString('base64');

describe('a signed checkpoint', () => {
  testParser({
    samples: [signed],
    read: parseCheckpoint,
    check(given, { origin, size, root, note }) {
      const lines = note.signatures.map(({ name, keyId, bytes }) => `— ${name} ${base64(keyId, bytes)}\n`);
      expect(`${note.text}\n${lines.join('')}`).toBe(given);
      expect(given.split('\n').slice(0, 3)).toEqual([origin, String(size), base64(root)]);
      expect(isSignedBy(note, key)).toBe(given === signed);
    },
  });
});

describe('a checkpoint that went through mail', () => {
  testParser({
    samples: [signed.replaceAll('\n', ' \r\n')],
    read: parseKeptCheckpoint,
    check: (given, { note }) =>
      isSignedBy(note, key) && expect(given.replace(/\s/g, '')).toBe(signed.replace(/\s/g, '')),
  });
});

describe('a verifier key', () => {
  testParser({
    samples: [formatVerifierKey(key)],
    read: parseVerifierKey,
    check(given, read) {
      expect([given.trim(), read.name, base64(read.publicKey)]).toEqual([
        formatVerifierKey(key),
        key.name,
        base64(key.publicKey),
      ]);
    },
  });
});

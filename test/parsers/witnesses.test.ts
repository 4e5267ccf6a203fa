import { generateKeyPairSync, sign } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { checkpointText } from '../../src/proof/checkpoint.js';
import { cosign, cosignatureBy, witnessKey } from '../../src/proof/cosignature.js';
import { formatNote, formatVerifierKey, parseNote, verifierKey } from '../../src/proof/note.js';
import { rotationIn, rotationText } from '../../src/proof/rotation.js';
import { parseSubmission } from '../../src/proof/submission.js';
import { parseWitnessList } from '../../src/proof/witness-list.js';
import { testParser } from './damage.js';

const { publicKey, privateKey } = generateKeyPairSync('ed25519');
const raw = Buffer.from(publicKey.export({ format: 'jwk' }).x, 'base64url');
const witness = witnessKey('witness.example', raw);
const head = { origin: 'custody/test', size: 1024, root: Buffer.alloc(32, 7) };
const text = checkpointText(head);
const SECONDS = 1_800_000_000;
const cosigned = formatNote({
  text,
  signatures: [cosign(text, witness, SECONDS, (bytes) => sign(null, bytes, privateKey))],
});
const base64 = (bytes) => Buffer.from(bytes).toString('base64');

describe('a cosigned checkpoint', () => {
  testParser({
    samples: [cosigned],
    read: (given) => cosignatureBy(parseNote(given), witness),
    check: (given, cosignature) => expect(cosignature?.seconds).toBe(given === cosigned ? SECONDS : undefined),
  });
});

describe('a submission to a witness', () => {
  testParser({
    samples: [`old 512\n${base64(head.root)}\n${base64(raw)}\n\n${cosigned}`, `old 0\n\n${cosigned}`],
    read: parseSubmission,
    check(given, { oldSize, proof, checkpoint }) {
      expect([`old ${oldSize}`, ...proof.map(base64), '', formatNote(checkpoint.note)].join('\n')).toBe(given);
    },
  });
});

describe('a rotation of the key', () => {
  const key = verifierKey(head.origin, raw);
  it('is none if its size is negative', () => {
    expect(rotationIn({ text: rotationText({ ...head, size: -1, key }), signatures: [] })).toBeUndefined();
  });

  testParser({
    samples: [rotationText({ ...head, key })],
    read: (given) => rotationIn({ text: given, signatures: [] }),
    check(given, rotation) {
      if (!rotation) return expect(given).not.toBe(rotationText({ ...head, key }));
      const fields = [head.origin, rotation.size, base64(rotation.root), formatVerifierKey(key)];
      expect(`custody-rotation-v1\n${fields.join('\n')}\n`).toBe(given);
      expect(rotation.size).toBeGreaterThanOrEqual(0);
    },
  });
});

describe('a list of witnesses', () => {
  const keys = [witness, witnessKey('other.example', head.root)].map(formatVerifierKey);
  testParser({
    samples: [`# ours\n${keys[0]} https://witness.example/a\nhttp://other.example, ${keys[1]} # theirs\n`],
    read: parseWitnessList,
    check(given, listed) {
      // A key that was left out would lower the number of witnesses that must agree.
      const uncommented = given.replace(/(^|\s)#.*/g, '');
      expect(listed.map(({ key }) => key)).toEqual(uncommented.match(/[^\s,;"]+\+[0-9a-f]{8}\+[^\s,;"]+/g));
      for (const { key, url = '' } of listed) expect([keys.includes(key), given.includes(url)]).toEqual([true, true]);
    },
  });
});

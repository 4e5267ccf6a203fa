import { createHmac, randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { hmacUnder } from '../../src/ledger/hmac.js';

const TEXTS = ['', 'a', 'é😀\ud800', ...[55, 56, 64, 65_472, 65_473, 200_000].map((length) => 'x'.repeat(length))];

test.each([0, 32, 64, 65, 200])("the keyed hash is Node's HMAC, with a key of %i bytes", (length) => {
  const key = randomBytes(length);
  const hmac = hmacUnder(key);
  for (const text of TEXTS) expect(Buffer.from(hmac(text))).toEqual(createHmac('sha256', key).update(text).digest());
});

// A verifier that follows docs/format.md step by step and imports nothing of Custody's. It throws on any fault.
import assert from 'node:assert/strict';
import { createHash, createPublicKey, verify } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const H = (...parts) =>
  createHash('sha256')
    .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .digest();
const raw = (text) => Buffer.from(text, 'base64url');

function root(entries) {
  if (entries.length === 1) return H([0], entries[0]);
  const k = 2 ** Math.floor(Math.log2(entries.length - 1));
  return H([1], root(entries.slice(0, k)), root(entries.slice(k)));
}

/** The walk that RFC 9162 gives for both kinds of proof. It gives the root of the left part, and of the whole. */
function climb(hash, index, last, proof) {
  let [left, whole] = [hash, hash];
  for (const sibling of proof) {
    assert.notEqual(last, 0);
    if (index & 1 || index === last) {
      [left, whole] = [H([1], sibling, left), H([1], sibling, whole)];
      while (index && !(index & 1)) [index, last] = [index >> 1, last >> 1];
    } else whole = H([1], whole, sibling);
    [index, last] = [index >> 1, last >> 1];
  }
  assert.equal(last, 0);
  return [left, whole];
}

function assertConsistent(old, head, proof) {
  const [first, ...rest] = old.size & (old.size - 1) ? proof : [old.root, ...proof];
  let [index, last] = [old.size - 1, head.size - 1];
  while (index & 1) [index, last] = [index >> 1, last >> 1];
  assert.deepEqual(climb(first, index, last, rest), [old.root, head.root]);
}

function open(checkpoint, key) {
  const [, origin, id, material] = /^([^+]+)\+([^+]+)\+(.+)$/.exec(key);
  const typed = Buffer.from(material, 'base64');
  assert.equal(H(origin, '\n', typed).toString('hex', 0, 4), id);
  const publicKey = createPublicKey({
    format: 'jwk',
    key: { kty: 'OKP', crv: 'Ed25519', x: typed.toString('base64url', 1) },
  });
  const text = checkpoint.slice(0, checkpoint.lastIndexOf('\n\n') + 1);
  const signatures = [...checkpoint.slice(text.length).matchAll(/^— (\S+) (\S+)$/gm)]
    .map(([, name, base64]) => name === origin && Buffer.from(base64, 'base64'))
    .filter((bytes) => bytes && bytes.toString('hex', 0, 4) === id);
  assert(
    signatures.length > 0 && signatures.every((bytes) => verify(null, Buffer.from(text), publicKey, bytes.subarray(4))),
  );
  const [named, size, hash] = text.split('\n');
  assert.equal(named, origin);
  return { size: Number(size), root: Buffer.from(hash, 'base64') };
}

/** Gives the size of the ledger. */
export function verifyIndependently(folder, key, kept) {
  const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : '');
  const objects = (name) =>
    read(name)
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const { run, payloads } = JSON.parse(read('bundle.json') || '{}');
  const lines = read('entries.jsonl').split('\n').slice(0, -1);
  const entries = objects('entries.jsonl');

  for (const [at, { v, seq, time, kind }] of entries.entries()) {
    assert(v === 1 && (run && at > 0 ? seq > entries[at - 1].seq : seq === at));
    assert(at === 0 || time >= entries[at - 1].time);
    assert.equal(kind === 'genesis', at === 0);
  }
  assert.equal(entries[0].body.key, key);

  const head = open(read('checkpoint'), key);
  const old = open(kept, key);
  assert(old.size <= head.size);
  if (run) {
    assert(entries.some(({ id, kind }) => id === run && kind === 'trigger'));
    const proofs = objects('inclusion.jsonl');
    for (const [at, { seq }] of entries.entries()) {
      assert.deepEqual(climb(H([0], lines[at]), seq, head.size - 1, proofs[at].proof.map(raw))[1], head.root);
    }
    if (old.size === head.size) assert.deepEqual(old, head);
    else
      assertConsistent(
        old,
        head,
        objects('consistency.jsonl')
          .find(({ size }) => size === old.size)
          .proof.map(raw),
      );
  } else {
    assert.deepEqual(head, { size: lines.length, root: root(lines) });
    assert.deepEqual(old.root, root(lines.slice(0, old.size)));
  }

  const owed = new Map(entries.map((entry) => [entry.seq, new Map(Object.entries(entry.payloads ?? {}))]));
  for (const { seq, name, salt, bytes } of objects('payloads.jsonl')) {
    assert.equal(raw(salt).length, 32);
    assert.equal(H('custody-payload-v1', raw(salt), raw(bytes)).toString('base64url'), owed.get(seq).get(name));
    owed.get(seq).delete(name);
  }
  for (const erasure of entries.filter(({ kind }) => kind === 'erasure')) {
    for (const seq of erasure.body.entries) if (seq < erasure.seq) owed.delete(seq);
  }
  assert(payloads === 'withheld' || [...owed.values()].every((names) => names.size === 0));
  return head.size;
}

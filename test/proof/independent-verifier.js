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

/**
 * The walk that RFC 9162 gives for both kinds of proof. It gives the root of the left part, and of the whole.
 * With no `hash`, the left part is what lies before the leaf.
 */
function climb(hash, index, last, proof) {
  let [left, whole] = [hash, hash ?? []];
  for (const sibling of proof) {
    assert.notEqual(last, 0);
    if (index & 1 || index === last) {
      [left, whole] = [left ? H([1], sibling, left) : sibling, H([1], sibling, whole)];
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

function keyIn(spelled, type) {
  const [, name, id, material] = /^([^+]+)\+([^+]+)\+(.+)$/.exec(spelled);
  const typed = Buffer.from(material, 'base64');
  assert(typed[0] === type && H(name, '\n', typed).toString('hex', 0, 4) === id);
  const key = createPublicKey({
    format: 'jwk',
    key: { kty: 'OKP', crv: 'Ed25519', x: typed.toString('base64url', 1) },
  });
  return { name, id, signed: (text, signature) => verify(null, Buffer.from(text), key, signature) };
}

function parse(checkpoint) {
  const text = checkpoint.slice(0, checkpoint.lastIndexOf('\n\n') + 1);
  const [origin, size, hash] = text.split('\n');
  const linesBy = ({ name, id }) =>
    [...checkpoint.slice(text.length).matchAll(/^— (\S+) (\S+)$/gm)]
      .map(([, signer, base64]) => signer === name && Buffer.from(base64, 'base64'))
      .filter((bytes) => bytes && bytes.toString('hex', 0, 4) === id)
      .map((bytes) => bytes.subarray(4));
  return { text, origin, size: Number(size), root: Buffer.from(hash, 'base64'), linesBy };
}

/** `keys` are the ledger's, each with the position of the entry that names it. */
function open(checkpoint, keys) {
  const { text, origin, size, root, linesBy } = parse(checkpoint);
  const key = keyIn(keys.findLast(({ seq }) => seq < size).key, 1);
  assert.equal(origin, key.name);
  assert(linesBy(key).length > 0 && linesBy(key).every((signature) => key.signed(text, signature)));
  return { size, root };
}

function filesIn(folder) {
  const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : '');
  const objects = (name) =>
    read(name)
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { read, objects };
}

/** Gives the number of entries that `threshold` of the witnesses vouch for. */
export function witnessedIndependently(folder, key, witnesses, threshold) {
  const { read, objects } = filesIn(folder);
  const checkpoints = [read('checkpoint'), ...objects('cosigned.jsonl').map(({ checkpoint }) => checkpoint)];
  for (const checkpoint of checkpoints) verifyIndependently(folder, key, checkpoint);
  const furthest = witnesses.map((spelled) => {
    const witness = keyIn(spelled, 4);
    const sizes = checkpoints.map(parse).flatMap(({ text, size, linesBy }) =>
      linesBy(witness).map((bytes) => {
        assert(witness.signed(`cosignature/v1\ntime ${bytes.readBigUInt64BE(0)}\n${text}`, bytes.subarray(8)));
        return size;
      }),
    );
    return Math.max(0, ...sizes);
  });
  return furthest.sort((a, b) => b - a)[threshold - 1];
}

/** Gives the size of the ledger. */
export function verifyIndependently(folder, key, kept) {
  const { read, objects } = filesIn(folder);
  const { run, payloads } = JSON.parse(read('bundle.json') || '{}');
  const lines = read('entries.jsonl').split('\n').slice(0, -1);
  const entries = objects('entries.jsonl');

  for (const [at, { v, seq, time, kind }] of entries.entries()) {
    assert(v === 1 && (run && at > 0 ? seq > entries[at - 1].seq : seq === at));
    assert(at === 0 || time >= entries[at - 1].time);
    assert.equal(kind === 'genesis', at === 0);
  }
  const { origin } = entries[0].body;
  const keys = [{ seq: 0, key: entries[0].body.key }];
  for (const [at, { kind, seq, body }] of entries.entries()) {
    if (kind !== 'key-rotation') continue;
    const text = `custody-rotation-v1\n${origin}\n${seq}\n${raw(body.root).toString('base64')}\n${body.key}\n`;
    assert(keyIn(body.key, 1).name === origin && keyIn(keys.at(-1).key, 1).signed(text, raw(body.signature)));
    const proof = run && objects('inclusion.jsonl')[at].proof.map(raw);
    const before = run
      ? climb(undefined, seq, parse(read('checkpoint')).size - 1, proof)[0]
      : root(lines.slice(0, seq));
    assert.deepEqual(raw(body.root), before);
    keys.push({ seq, key: body.key });
  }
  assert(keys.some((each) => each.key === key));

  const head = open(read('checkpoint'), keys);
  const old = open(kept, keys);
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
  for (const { seq: at, body } of entries.filter(({ kind }) => kind === 'loss')) {
    for (const seq of owed.keys()) if (body.first <= seq && seq <= body.last && seq < at) owed.delete(seq);
  }
  assert(
    (payloads === 'withheld' && read('payloads.jsonl') === '') || [...owed.values()].every((names) => names.size === 0),
  );
  return head.size;
}

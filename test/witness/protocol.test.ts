// Requests are spelled here as c2sp.org/tlog-witness gives them, for a log that is not Custody's.
import { createHash, createPublicKey, generateKeyPairSync, sign, verify } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { limits } from '../../src/model/limits.js';
import { formatSubmission, parseSubmission } from '../../src/proof/submission.js';
import { corpus, withCorpus } from '../support/needs.js';
import { sizeOf, startWitness } from './fixtures.js';

const H = (...parts) =>
  createHash('sha256')
    .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .digest();
const split = (count) => 2 ** Math.floor(Math.log2(count - 1));
const leaves = (count, word = 'leaf') => Array.from({ length: count }, (_, at) => `${at === 0 ? word : 'leaf'} ${at}`);

function root(all) {
  if (all.length < 2) return all.length === 0 ? H() : H([0], all[0]);
  return H([1], root(all.slice(0, split(all.length))), root(all.slice(split(all.length))));
}

/** RFC 6962's SUBPROOF. */
function proof(old, all, isWhole = true) {
  if (old === all.length) return isWhole ? [] : [root(all)];
  const k = split(all.length);
  if (old <= k) return [...proof(old, all.slice(0, k), isWhole), root(all.slice(k))];
  return [...proof(old - k, all.slice(k), false), root(all.slice(0, k))];
}

function log(origin = 'example.com/log') {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const typed = Buffer.concat([Buffer.of(1), Buffer.from(publicKey.export({ format: 'jwk' }).x, 'base64url')]);
  const id = H(origin, '\n', typed).subarray(0, 4);
  const note = (text) =>
    `${text}\n— ${origin} ${Buffer.concat([id, sign(null, Buffer.from(text), privateKey)]).toString('base64')}\n`;
  const head = (size, hash, more = '') => note(`${origin}\n${size}\n${hash.toString('base64')}\n${more}`);
  const key = `${origin}+${id.toString('hex')}+${typed.toString('base64')}`;
  return { origin, key, note, head, of: (all, more?) => head(all.length, root(all), more) };
}

const request = (old, hashes, checkpoint) =>
  `old ${old}\n${hashes.map((hash) => `${hash.toString('base64')}\n`).join('')}\n${checkpoint}`;

async function post({ url }, body, call = 'add-checkpoint') {
  const response = await fetch(`${url}/${call}`, { method: 'POST', body });
  return { status: response.status, type: response.headers.get('content-type'), text: await response.text() };
}

const latest = ({ url }, origin) => fetch(`${url}/${H(origin).toString('hex')}/checkpoint`);

/** A witness that has cosigned five leaves. */
async function atFive() {
  const ours = log();
  const witness = await startWitness([ours.key]);
  expect((await post(witness, request(0, [], ours.of(leaves(5))))).status).toBe(200);
  return { ours, witness, held: async () => (await latest(witness, ours.origin)).text() };
}

it('cosigns as tlog-cosignature says, extension lines included, and serves the result to monitors', async () => {
  const ours = log();
  const witness = await startWitness([ours.key]);
  expect((await latest(witness, ours.origin)).status).toBe(404);
  const checkpoint = ours.of(leaves(3), 'an extension\n');
  const stranger = log('stranger').note('x\n').split('\n\n')[1];
  const before = Math.floor(Date.now() / 1000);
  const { status, text } = await post(witness, request(0, [], checkpoint + stranger));
  expect(status).toBe(200);

  const [, id, material] = /^one\.example\+([^+]+)\+(.+)$/.exec(witness.key);
  const typed = Buffer.from(material, 'base64');
  const bytes = Buffer.from(/^— one\.example (\S+)\n$/.exec(text)[1], 'base64');
  expect([typed[0], bytes.length, bytes.toString('hex', 0, 4)]).toEqual([4, 76, id]);
  expect(H('one.example\n', typed).toString('hex', 0, 4)).toBe(id);
  const time = bytes.readBigUInt64BE(4);
  expect(time >= before && time <= Date.now() / 1000).toBe(true);
  const key = createPublicKey({
    format: 'jwk',
    key: { kty: 'OKP', crv: 'Ed25519', x: typed.toString('base64url', 1) },
  });
  const message = `cosignature/v1\ntime ${time}\n${checkpoint.split('\n\n')[0]}\n`;
  expect(verify(null, Buffer.from(message), key, bytes.subarray(12))).toBe(true);
  expect(await (await latest(witness, ours.origin)).text()).toBe(checkpoint + text);
});

it('follows a log from the empty tree, and cosigns one size again', async () => {
  const ours = log();
  const witness = await startWitness([ours.key]);
  expect((await post(witness, request(0, [], ours.head(0, H('not empty'))))).status).toBe(422);
  expect((await post(witness, request(0, [H()], ours.of(leaves(2))))).status).toBe(422);
  let old = 0;
  for (const size of [0, 0, 1, 2, 2, 3, 4, 7, 8, 21]) {
    const all = leaves(size);
    expect((await post(witness, request(old, old ? proof(old, all) : [], ours.of(all)))).status, size).toBe(200);
    old = size;
  }
});

const [nine, other] = [leaves(9), leaves(9, 'other')];
const good = (ours) => request(5, proof(5, nine), ours.of(nine));

it.each([
  ['an unknown origin', 404, () => good(log('example.com/else'))],
  ['another key', 403, () => good(log())],
  ['a false signature', 403, (ours) => good(ours).replace('\n9\n', '\n10\n')],
  ['a false signature beside a true one', 403, (ours) => good(ours) + ours.note('x\n').split('\n\n')[1]],
  ['an old size past the checkpoint', 400, (ours) => request(10, [], ours.of(nine))],
  ['a leading zero', 400, (ours) => good(ours).replace('old 5', 'old 05')],
  ['Windows line ends', 400, (ours) => good(ours).replaceAll('\n', '\r\n')],
  ['no final newline', 400, (ours) => good(ours).slice(0, -1)],
  ['64 lines of proof', 400, (ours) => request(5, Array(64).fill(H()), ours.of(nine))],
  ['no body', 400, () => ''],
  ['bytes that are not UTF-8', 400, (ours) => Buffer.concat([Buffer.from(good(ours)), Buffer.of(0xff)])],
  ['a body past the limit', 413, () => 'x'.repeat(limits.witnessMessageBytes + 1)],
  ['a shorter tree', 400, (ours) => request(5, [], ours.of(leaves(4))), 'rollback'],
  ['a damaged proof', 422, (ours) => request(5, proof(5, nine).reverse(), ours.of(nine)), 'unproven'],
  ['a proof for the same size', 422, (ours) => request(5, [H()], ours.of(leaves(5))), 'unproven'],
  ['another root of the same size', 422, (ours) => request(5, [], ours.of(other.slice(0, 5))), 'fork'],
  ['a longer tree with another past', 422, (ours) => request(5, proof(5, other), ours.of(other)), 'fork'],
])('refuses %s with %i, and stays where it was', async (_, status, body, kind) => {
  const { ours, witness, held } = await atFive();
  const [before, sent] = [await held(), body(ours)];
  expect((await post(witness, sent)).status).toBe(status);
  expect(await held()).toBe(before);
  const evidence = kind && { kind, cosigned: before, refused: sent.slice(sent.indexOf('\n\n') + 2) };
  expect(witness.memory.forks()).toMatchObject(evidence ? [evidence] : []);
  expect((await post(witness, good(ours))).status).toBe(200);
});

it('answers a wrong old size with its own, also after a restart', async () => {
  const { ours, witness } = await atFive();
  await witness.stop();
  const again = await startWitness([ours.key], { data: witness.data });
  expect(again.key).toBe(witness.key);
  expect(await post(again, request(0, [], ours.of(other)))).toEqual({
    status: 409,
    type: 'text/x.tlog.size',
    text: '5\n',
  });
});

it('cosigns one of many heads that race, across two services on one folder', async () => {
  const { ours, witness, held } = await atFive();
  const services = [witness, await startWitness([], { data: witness.data })];
  const trees = Array.from({ length: 12 }, (_, at) => [...leaves(5 + at), `branch ${at}`]);
  const answers = await Promise.all(
    trees.map((all, at) => post(services[at % 2], request(5, proof(5, all), ours.of(all)))),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([200, ...Array(11).fill(409)]);
  expect(sizeOf(await held())).toBe(trees[answers.findIndex(({ status }) => status === 200)].length);
});

it('keeps the first evidence of each kind, so that replays cannot crowd a fork out', async () => {
  const { ours, witness } = await atFive();
  for (let size = 6; size <= 6 + limits.forksKept; size++) await post(witness, request(5, [], ours.head(size, H())));
  await post(witness, request(5, proof(5, other), ours.of(other)));
  expect(witness.memory.forks().map(({ kind }) => kind)).toEqual([...Array(limits.forksKept).fill('unproven'), 'fork']);
  expect(witness.warnings).toHaveLength(2);
});

it('takes a new key only from the old one, and only at the head that it holds', async () => {
  const { ours, witness } = await atFive();
  const next = log();
  const rotate = async (signer, all) => {
    const text = `custody-rotation-v1\n${ours.origin}\n${all.length}\n${root(all).toString('base64')}\n${next.key}\n`;
    return (await post(witness, signer.note(text), 'rotate-key')).status;
  };
  expect([await rotate(next, leaves(5)), await rotate(ours, nine), await rotate(ours, other.slice(0, 5))]).toEqual([
    403, 409, 422,
  ]);
  expect((await post(witness, good(next))).status).toBe(403);
  expect(await rotate(ours, leaves(5))).toBe(200);
  expect([(await post(witness, good(ours))).status, (await post(witness, good(next))).status]).toEqual([403, 200]);
  expect(() => witness.follow(ours.key)).toThrow('retired');
});

withCorpus('published vectors', () => {
  it("reads and writes the specification's example request", () => {
    const page = readFileSync(join(corpus, 'vectors/c2sp/tlog-witness.md'), 'utf8');
    const body = /^ {4}old 20852014\n.*?\n(?=\nThe witness)/ms.exec(page)[0].replaceAll(/^ {4}/gm, '');
    const submission = parseSubmission(body);
    expect(submission).toMatchObject({ oldSize: 20852014, proof: { length: 4 }, checkpoint: { size: 20852163 } });
    expect(formatSubmission(submission)).toBe(body);
  });

  it('cosigns on exactly the consistency proofs that are sound', async () => {
    const folder = join(corpus, 'vectors/merkle/consistency');
    const bytes = (base64) => Buffer.from(base64 ?? '', 'base64');
    const vectors = readdirSync(folder, { recursive: true })
      .filter((name) => name.endsWith('.json'))
      .map((name) => ({ name, ...JSON.parse(readFileSync(join(folder, name), 'utf8')) }))
      .filter(({ size1, root1 }) => size1 > 0 && Number.isSafeInteger(size1) && bytes(root1).length === 32);
    expect(vectors.filter(({ wantErr }) => !wantErr).length).toBeGreaterThan(3);
    const witness = await startWitness([]);
    for (const { name, size1, size2, root1, root2, proof, wantErr } of vectors) {
      const ours = log(encodeURIComponent(name));
      witness.follow(ours.key);
      expect((await post(witness, request(0, [], ours.head(size1, bytes(root1))))).status, name).toBe(200);
      const { status } = await post(witness, request(size1, (proof ?? []).map(bytes), ours.head(size2, bytes(root2))));
      expect(wantErr ? [400, 422] : [200], name).toContain(status);
    }
  });
});

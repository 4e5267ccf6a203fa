import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bundleIn } from '../../src/ledger/bundle-folder.js';
import { limits } from '../../src/model/limits.js';
import { verifyBundle } from '../../src/verify.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite, sql } from '../support/stores.js';
import {
  ACTION,
  altered,
  append,
  appendReplies,
  checkBundle,
  erase,
  exported,
  found,
  history,
  open,
  SIZE,
  uncheckedIn,
} from './fixtures.js';
import { verifyIndependently } from './independent-verifier.js';

async function bundled() {
  const made = await history(await freshSqlite());
  return { ...made, bundle: await exported(made.ledger) };
}

const replacing = (folder, name, chunks) => (asked) => (asked === name ? chunks : bundleIn(folder)(asked));

describe('trust', () => {
  it('is as strong as what the user brought, and says what is left', async () => {
    const { bundle, key, early } = await bundled();
    const outcome = async (anchors) => {
      const result = await checkBundle(bundle, anchors);
      return [result.ok, result.trust, result.uncovered, uncheckedIn(result)];
    };
    expect(await outcome({})).toEqual([true, 'none', SIZE, ['signer', 'history']]);
    expect(await outcome({ key })).toEqual([true, 'key', SIZE, ['history']]);
    expect(await outcome({ checkpoints: [early] })).toEqual([true, 'checkpoint', SIZE - 18, ['tail']]);
  });

  it.each([
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['a byte-order mark', (text) => `\ufeff${text}`],
    ['no final newline', (text) => text.trimEnd()],
    ['margins', (text) => `\n${text.replaceAll(/^|$/gm, '  ')}\n\n`],
  ])('takes a key and a checkpoint with %s', async (_, save) => {
    const { bundle, key, kept } = await bundled();
    const anchors = { key: save(`${key}\n`), checkpoints: [save(kept)] };
    expect(await checkBundle(bundle, anchors)).toMatchObject({ ok: true, trust: 'checkpoint', uncovered: 0 });
  });

  it('refuses an anchor that it cannot read, and never goes on without it', async () => {
    const { bundle, key } = await bundled();
    for (const anchors of [{ key: '' }, { key: key.slice(0, -4) }, { checkpoints: [key] }]) {
      await expect(checkBundle(bundle, anchors)).rejects.toMatchObject({ code: 'invalid-input' });
    }
  });
});

describe('payloads', () => {
  it('may be absent after an erasure of their entry, and of no other', async () => {
    const { ledger, location, anchors } = await history(await freshSqlite());
    await erase(ledger, location, [3, ACTION, SIZE + 1]);
    await appendReplies(ledger, 1);
    const bundle = await exported(ledger);
    expect(await checkBundle(bundle, anchors)).toMatchObject({ ok: true, erased: 2, withheld: 0 });
    const fewer = (lines) => lines.filter((line) => ![4, 5, SIZE + 1].includes(JSON.parse(line).seq));
    expect(found(await checkBundle(altered(bundle, { 'payloads.jsonl': fewer })))).toEqual([
      'payload-missing 4-5',
      'payload-missing 41',
    ]);
  });

  it('may be absent within an earlier range that a loss records, and nowhere else', async () => {
    const { ledger, anchors } = await history(await freshSqlite());
    await append(ledger, { kind: 'loss', body: { first: 5, last: 6 } });
    await append(ledger, { kind: 'loss', body: { first: SIZE - 1, last: Number.MAX_SAFE_INTEGER } });
    await appendReplies(ledger, 1);
    const fewer = (lines) => lines.filter((line) => ![4, 5, 6, 7, SIZE - 1, SIZE + 2].includes(JSON.parse(line).seq));
    const result = await checkBundle(altered(await exported(ledger), { 'payloads.jsonl': fewer }), anchors);
    expect([result.lost, found(result)]).toEqual([3, ['payload-missing 4', 'payload-missing 7', 'payload-missing 42']]);
  });

  it('may be withheld only by a bundle that says so', async () => {
    const { ledger, anchors } = await history(await freshSqlite());
    const bundle = await exported(ledger, { payloads: false });
    const result = await checkBundle(bundle, anchors);
    expect(readdirSync(bundle)).not.toContain('payloads.jsonl');
    expect([result.ok, result.withheld, uncheckedIn(result)]).toEqual([true, SIZE - 1, ['payloads']]);
    rmSync(join(bundle, 'bundle.json'));
    expect(found(await checkBundle(bundle, anchors))).toEqual(['payload-missing 1-39']);
  });

  it.each(['the whole ledger', 'one run'])('may not be withheld in part, from a bundle of %s', async (extent) => {
    const { ledger, run, key, kept, anchors } = await history(await freshSqlite());
    const steps = () => ledger.at([...Array(SIZE).keys()].slice(1));
    const bundle = altered(await exported(ledger, extent === 'one run' ? { run: { id: run, steps } } : {}), {
      'bundle.json': ([line]) => [line.replace('included', 'withheld')],
      'payloads.jsonl': (lines) => lines.filter((line) => JSON.parse(line).name !== 'arguments'),
    });
    const result = await checkBundle(bundle, anchors);
    expect([found(result), result.withheld]).toEqual([[`payload-missing ${ACTION}`], 0]);
    expect(result.problems[0].message).toContain('withholds all content or none');
    expect(() => verifyIndependently(bundle, key, kept)).toThrow();
  });

  it('may be as large as the limit', async () => {
    const ledger = await open(await freshSqlite());
    await append(ledger, { kind: 'reply', payloads: { content: 'x'.repeat(limits.payloadBytes - 2) } });
    expect(await checkBundle(await exported(ledger))).toMatchObject({ ok: true, size: 2 });
  });
});

describe('a damaged bundle', () => {
  it('gives a range when the leaf hashes are not those that were signed', async () => {
    const { bundle } = await bundled();
    const damaged = altered(bundle, {
      'entries.jsonl': (lines) => lines.with(ACTION, `${lines[ACTION]} `),
      'leaf-hashes.txt': (lines) => lines.with(2, lines[3]),
    });
    expect(found(await checkBundle(damaged))).toEqual(['entry-altered 0-39']);
  });

  it('is sound with only its three essential files, in chunks of any size', async () => {
    const { bundle, anchors } = await bundled();
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: 600 }), async (size) => {
        const files = (name) => {
          if (!['entries.jsonl', 'payloads.jsonl', 'checkpoint'].includes(name)) return undefined;
          const bytes = new Uint8Array(readFileSync(join(bundle, name)));
          return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
            bytes.subarray(at * size, (at + 1) * size),
          );
        };
        expect(await verifyBundle(files, anchors)).toMatchObject({ ok: true, complete: true, size: SIZE });
      }),
      { numRuns: 20 },
    );
  });

  it('never passes with a flipped bit', async () => {
    const { bundle, anchors } = await bundled();
    const names = fc.constantFrom('entries.jsonl', 'payloads.jsonl', 'checkpoint');
    await fc.assert(
      fc.asyncProperty(names, fc.nat(), fc.nat(7), async (name, at, bit) => {
        const bytes = readFileSync(join(bundle, name));
        // The last newline is left out: a file may lack it, and may end in white space.
        bytes[at % (bytes.length - 1)] ^= 1 << bit;
        expect((await verifyBundle(replacing(bundle, name, [bytes]), anchors)).ok).toBe(false);
      }),
      { numRuns: 300 },
    );
  });

  it.each([
    ['entries.jsonl', 'bundle-malformed', 2],
    ['payloads.jsonl', 'bundle-malformed', 87],
    ['checkpoint', 'checkpoint-malformed', 1],
    ['bundle.json', 'bundle-malformed', 1],
  ])('is refused soon if %s never ends', async (name, code, mebibytes) => {
    const { bundle } = await bundled();
    const chunk = Buffer.alloc(1024 * 1024, 'a');
    let given = 0;
    function* endless() {
      while (++given) yield chunk;
    }
    const { problems } = await verifyBundle(replacing(bundle, name, endless()));
    expect(problems.map((problem) => problem.code)).toContain(code);
    expect(given).toBeLessThanOrEqual(mebibytes);
  });

  it.each([
    ['Windows line ending', (lines) => lines.map((line) => `${line}\r`)],
    ['byte-order mark', (lines) => lines.with(0, `\ufeff${lines[0]}`)],
    ['blank line', (lines) => ['', ...lines]],
  ])('names a %s as the cause', async (cause, save) => {
    const { problems } = await checkBundle(altered((await bundled()).bundle, { 'entries.jsonl': save }));
    expect(problems[0]).toMatchObject({ code: 'entry-malformed', first: 0, message: expect.stringContaining(cause) });
  });

  it('is told from a newer one, and from no bundle at all', async () => {
    const newer = altered((await bundled()).bundle, { 'bundle.json': () => ['{"format":2}'] });
    await expect(checkBundle(newer)).rejects.toMatchObject({ code: 'newer-format' });
    await expect(checkBundle(scratch())).rejects.toMatchObject({ code: 'invalid-input' });
  });
});

describe('export', () => {
  it('signs what is not yet signed, and writes files that only their owner can read', async () => {
    const { ledger } = await history(await freshSqlite());
    await appendReplies(ledger, 1200);
    const bundle = await exported(ledger);
    expect(await checkBundle(bundle)).toMatchObject({ ok: true, size: SIZE + 1200 });
    for (const name of ['.', ...readdirSync(bundle)]) expect(statSync(join(bundle, name)).mode & 0o077, name).toBe(0);
  });

  it('leaves a folder that is not empty as it was', async () => {
    const out = scratch();
    writeFileSync(join(out, 'checkpoint'), 'mine');
    await expect(exported(await open(await freshSqlite()), { out })).rejects.toMatchObject({ code: 'invalid-input' });
    expect(readdirSync(out)).toEqual(['checkpoint']);
  });

  it('leaves nothing when the bundle would not verify', async () => {
    const { ledger, location } = await history(await freshSqlite());
    await sql(location, 'DELETE FROM payloads WHERE seq = 3');
    const [made, given] = [join(scratch(), 'made'), join(scratch(), 'given')];
    mkdirSync(given);
    for (const out of [made, given])
      await expect(exported(ledger, { out })).rejects.toMatchObject({ code: 'tampered' });
    expect([existsSync(made), readdirSync(given)]).toEqual([false, []]);
  });
});

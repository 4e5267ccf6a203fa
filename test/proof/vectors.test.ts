import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { canonicalJson } from '../../src/model/json.js';
import { checkpointText, parseCheckpoint } from '../../src/proof/checkpoint.js';
import { formatVerifierKey, isSignedBy, parseNote, parseVerifierKey } from '../../src/proof/note.js';
import { provesConsistency, provesInclusion } from '../../src/proof/proofs.js';
import { corpus, withCorpus } from '../support/needs.js';

const read = (...path) => readFileSync(join(corpus, 'vectors', ...path), 'utf8');
const filesIn = (...path) =>
  readdirSync(join(corpus, 'vectors', ...path), { recursive: true }).filter((name) => name.endsWith('.json'));
const bytes = (base64) => Buffer.from(base64 ?? '', 'base64');
const notesIn = (page) => [...read('c2sp', page).matchAll(/^```\n([^`]*?\n— [^`]*?)^```/gm)].map(([, note]) => note);

withCorpus('published vectors', () => {
  it('RFC 8785', () => {
    const names = filesIn('rfc8785', 'input');
    expect(names.length).toBeGreaterThan(0);
    for (const name of names) {
      expect(canonicalJson(JSON.parse(read('rfc8785', 'input', name))), name).toBe(read('rfc8785', 'output', name));
    }
  });

  it.each([
    [
      'inclusion',
      (proof, v) => provesInclusion(proof, bytes(v.leafHash), v.leafIdx, { size: v.treeSize, root: bytes(v.root) }),
    ],
    [
      'consistency',
      (proof, v) =>
        provesConsistency(proof, { size: v.size1, root: bytes(v.root1) }, { size: v.size2, root: bytes(v.root2) }),
    ],
  ])('Merkle %s', (kind, proves) => {
    const names = filesIn('merkle', kind);
    const wrong = names.filter((name) => {
      const vector = JSON.parse(read('merkle', kind, name));
      return proves((vector.proof ?? []).map(bytes), vector) === vector.wantErr;
    });
    expect(names).toHaveLength(98);
    expect(wrong).toEqual([]);
  });

  it('C2SP signed notes', () => {
    const [text] = /example\.com\/foo\+\S+/.exec(read('c2sp', 'signed-note.md'));
    const key = parseVerifierKey(text);
    const [poem, signed] = notesIn('signed-note.md');
    expect(formatVerifierKey(key)).toBe(text);
    expect(isSignedBy(parseNote(signed), key)).toBe(true);
    expect(isSignedBy(parseNote(signed.replace('This', 'That')), key)).toBe(false);
    expect(parseNote(poem).text).toMatch(/sole:\n\ned è subito sera\.\n$/);
    expect(isSignedBy(parseNote(poem), key)).toBe(false);
  });

  it.each([
    ['tlog-checkpoint.md', 1],
    ['tlog-cosignature.md', 2],
  ])('the checkpoint in C2SP %s', (page, signatures) => {
    const checkpoint = parseCheckpoint(notesIn(page)[0]);
    expect(checkpoint).toMatchObject({ origin: 'example.com/behind-the-sofa', size: 20852163 });
    expect(checkpoint.note.signatures).toHaveLength(signatures);
    expect(checkpointText(checkpoint)).toBe(checkpoint.note.text);
  });
});

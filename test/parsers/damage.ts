// Ways in which good input goes bad, and the two tests that every parser of text is put to.
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { CustodyError } from '../../src/model/errors.js';

const { DAMAGE } = process.env;

/** The same cases each time, unless `DAMAGE=20` asks for twenty times as many, and new ones. */
export const runs = (usual: number) => (DAMAGE ? { numRuns: usual * Number(DAMAGE) } : { numRuns: usual, seed: 1 });

const AWKWARD = [
  ...'"\'\\{}[]():;,.-+=/*&#%@|01e \t\n\r\0\u00a0\u2028\ufeff\ufffd—é٣😀',
  ...['\ud800', '\r\n', '\n\n', '\\"', '\\u', '//', '- ', '__proto__', 'null', '1e999', '12345678901234567890'],
];

const edit = fc.record({
  kind: fc.constantFrom('insert', 'insert', 'replace', 'replace', 'remove', 'repeat', 'cut'),
  at: fc.noBias(fc.nat()),
  length: fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 40 })),
  text: fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...AWKWARD) }, fc.string({ maxLength: 2 })),
});

function edited(whole: string, { kind, at, length, text }): string {
  const start = at % (whole.length + 1);
  const [before, part, after] = [
    whole.slice(0, start),
    whole.slice(start, start + length),
    whole.slice(start + length),
  ];
  const rest = { insert: text + part, replace: text, remove: '', repeat: part + part }[kind];
  return kind === 'cut' ? before : before + rest + after;
}

export const damaged = (...samples: string[]) =>
  fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([sample, edits]) => edits.reduce(edited, sample));

/** Still JSON, with one of its values, at any depth, replaced or left out. */
export function misshapen(value: unknown) {
  const pathsIn = (part, path = []) =>
    Object.entries(typeof part === 'object' ? (part ?? {}) : {}).flatMap(([key, member]) => [
      [...path, key],
      ...pathsIn(member, [...path, key]),
    ]);
  const odd = fc.constantFrom(
    undefined,
    null,
    '',
    -1,
    0.5,
    1e300,
    [],
    [null],
    {},
    { toString: 1 },
    '\ud800',
    '__proto__',
  );
  const others = fc.oneof(odd, fc.jsonValue({ maxDepth: 2 }));
  return fc.tuple(fc.noBias(fc.constantFrom(...pathsIn(value))), others).map(([path, other]) => {
    const copy = structuredClone(value);
    path.slice(0, -1).reduce((part, key) => part[key], copy)[path.at(-1)] = other;
    return copy;
  });
}

export const inChunks = (bytes: Buffer, size: number) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));

const FLOOD_CHARS = 300_000;
const FLOODS = ['\\', '\\"', '"', '[', '{"a":', '(', '0', '1.', ' ', '\n', 'a', '//'];
/** Hundreds of times what a linear reading of a flood takes, and a fraction of what a quadratic one does. */
const HANG_MS = 60_000;

interface Parser {
  readonly samples: string[];
  read(text: string): unknown;
  /** Throws unless the value is what the text says. It must share no code with the parser. */
  check(text: string, value: any): void;
  /** Any other error is a crash. */
  isRefusal?(error: unknown): boolean;
  readonly runs?: number;
}

const isBadInput = (error) => error instanceof CustodyError && ['invalid-input', 'limit-exceeded'].includes(error.code);

export function testParser({ samples, read, check, isRefusal = isBadInput, runs: usual = 1000 }: Parser) {
  const attempt = (text: string) => {
    try {
      return { value: read(text) };
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
  };

  it('reads damaged text as it stands, or refuses it', () => {
    for (const sample of samples) check(sample, read(sample));
    const property = fc.property(damaged(...samples), (text) => {
      const result = attempt(text);
      if (result) check(text, result.value);
    });
    fc.assert(property, runs(usual));
  });

  it('comes to an end on a long run of any one thing', () => {
    const [sample] = samples;
    for (const flood of FLOODS) {
      for (const at of [0, sample.length >> 1, sample.length]) {
        const text = sample.slice(0, at) + flood.repeat(FLOOD_CHARS / flood.length) + sample.slice(at);
        // Unlike a test's own timeout, this one can interrupt a regular expression.
        const run = () => runInNewContext('run()', { run: () => attempt(text) }, { timeout: HANG_MS });
        expect(run, `${JSON.stringify(flood)} at ${at}`).not.toThrow();
      }
    }
  });
}

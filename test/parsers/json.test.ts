import { Readable } from 'node:stream';
import Big from 'big.js';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { linesOf, parseWire, toWire } from '../../src/adapters/mcp/wire.js';
import { parseIfJson } from '../../src/ingest/otlp/attributes.js';
import { parseJson } from '../../src/model/json-text.js';
import { Lines, TooLong } from '../../src/model/lines.js';
import { parseRequest } from '../../src/server/request-json.js';
import { damaged, inChunks, runs, testParser } from './damage.js';

const samples = [
  '{"tool":"pay","arguments":{"cents":1250,"rate":0.1,"to":["a\\"b","c\\\\"],"ok":true}}',
  '{"a":1,"aa":-2.50e3,"b":{"a":9007199254740993,"\\u0062":null}}',
  '{"1":[0.10000000000000001]}',
];
const TOKENS = /"(?:\\.|[^"\\])*"(\s*:)?|-?\d[\d.eE+-]*/g;

/** What JSON text says, with each number as `{digits}`. It throws if the text is not JSON. */
function meaningOf(text: string) {
  JSON.parse(text);
  return JSON.parse(text.replace(TOKENS, (token) => (token[0] === '"' ? token : `{"digits":"${token}"}`)));
}

/** A number must have its exact value, or be a string of its digits. */
function expectMeaning(value, meant, isClose = (_number, _digits) => false) {
  if (meant?.digits !== undefined) {
    if (typeof value !== 'number') return expect(value.digits ?? value).toSatisfy((text) => Big(text).eq(meant.digits));
    return expect(Big(value).eq(meant.digits) || isClose(value, meant.digits)).toBe(true);
  }
  if (typeof meant !== 'object' || meant === null) return expect(value).toBe(meant);
  expect([Array.isArray(value), Object.keys(value)]).toEqual([Array.isArray(meant), Object.keys(meant)]);
  for (const key of Object.keys(meant)) expectMeaning(value[key], meant[key], isClose);
}

const keysIn = (text: string) => [...text.matchAll(TOKENS)].filter(([, colon]) => colon).length;

describe("a request's body", () => {
  testParser({
    samples,
    read: (text) => parseRequest(Buffer.from(text)),
    check(text, value) {
      const sent = text.toWellFormed().replace(/^\ufeff/, '') || '{}';
      expectMeaning(value, meaningOf(sent), (number, digits) => number.toPrecision(17) === digits);
      expect(keysIn(JSON.stringify(value))).toBe(keysIn(sent));
    },
  });
});

describe('a JSON document of an import', () => {
  testParser({
    samples,
    read: (text) => parseJson(text),
    check: (text, value) => expectMeaning(value, meaningOf(text)),
  });

  it('is not mended by the quoting of a long number', () => {
    expect(() => parseJson('{12345678901234567890 : 1}')).toThrow('not valid JSON');
    expect(parseIfJson('{12345678901234567890: 1}')).toBe('{12345678901234567890: 1}');
  });
});

describe('an attribute that may hold JSON', () => {
  testParser({
    samples,
    read: parseIfJson,
    isRefusal: () => false,
    check: (text, value) => value === text || expectMeaning(value, meaningOf(text)),
  });
});

describe('an MCP message', () => {
  testParser({
    samples,
    read: (text) => toWire(parseWire(text)),
    check: (text, sent) => expectMeaning(meaningOf(sent), meaningOf(text)),
  });
});

describe('lines, however their bytes are divided', () => {
  const streams = fc.tuple(damaged('{"a":"é😀"}\n\n{"b":2}\r\n{"c":3}'), fc.integer({ min: 1, max: 9 }));

  it('are the same from an MCP server', async () => {
    const property = fc.asyncProperty(streams, async ([text, size]) => {
      const lines = await Readable.from(linesOf(Readable.from(inChunks(Buffer.from(text), size)))).toArray();
      const written = text.toWellFormed().split('\n');
      expect(lines).toEqual(written.filter((line) => line.trim()).map((line) => line.replace(/^\ufeff/, '')));
    });
    await fc.assert(property, runs(300));
  });

  it.each([1, 2, 3, 100])('go on after one that is too long, and keep their places, in chunks of %i', async (size) => {
    const lines = new Lines('file', inChunks(Buffer.from('abc\nabcdefg\n\nxy'), size), 3);
    const next = async () => [String(Buffer.from(await lines.read())), lines.number, lines.offset, lines.isUnfinished];
    expect(await next()).toEqual(['abc', 1, 4, false]);
    await expect(lines.read()).rejects.toThrow(TooLong);
    expect(await next()).toEqual(['', 3, 13, false]);
    expect(await next()).toEqual(['xy', 4, 15, true]);
    expect(await lines.read()).toBeUndefined();
  });

  it("are the same from a bundle's file", async () => {
    const property = fc.asyncProperty(streams, async ([text, size]) => {
      const lines = new Lines('file', inChunks(Buffer.from(text), size), 1000);
      let read = '';
      for (let line = await lines.read(); line; line = lines.take() ?? (await lines.read()))
        read += `${Buffer.from(line)}\n`;
      expect(read).toBe(text.toWellFormed().replace(/[^\n]$/u, '$&\n'));
    });
    await fc.assert(property, runs(300));
  });
});

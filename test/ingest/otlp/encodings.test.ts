import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { encodeOtlpResponse, readOtlpRequest } from '../../../src/ingest/otlp/request.js';
import { lengthPrefixed, line, pairs, read, request, saved, span, toolSpan, toProtobuf } from './fixtures.js';

const spans = [
  toolSpan(
    2,
    { 'gen_ai.tool.call.arguments': { to: 'Zoë', account: 2n ** 63n - 1n, fee: 0, rate: 0.5, now: false, tags: [''] } },
    { status: { code: 2, message: 'declined' } },
  ),
  span(1, { 'user.id': 'ada' }, { events: [{ name: 'prompt', attributes: pairs({ 'gen_ai.prompt': 'Pay Zoë' }) }] }),
];
const whole = request(...spans);
const each = spans.map((item) => request(item));
const compact = (value) => JSON.stringify(value);
const pretty = (value) => JSON.stringify(value, null, 2);
const respelled = (spell) => compact(whole).replace(/(?<=Id":")\w+/g, spell);

const forms = {
  'pretty-printed JSON': pretty(whole),
  'JSON with no indentation': pretty(whole).replace(/^ +/gm, ''),
  'JSON that starts with a line feed': `\n${pretty(whole)}`,
  'JSON with a span a line': compact(whole).replaceAll('{"traceId"', '\n{"traceId"'),
  'an array on one line': compact(each),
  'a pretty-printed array': pretty(each),
  'an array with a request a line': `[\n${each.map(compact).join(',\n')}\n]\n`,
  'pretty-printed documents in a row': each.map(pretty).join(''),
  'JSON Lines': `${each.map(compact).join('\n')}\n`,
  'a byte-order mark, CRLF and blank lines': `\uFEFF${each.map(compact).join('\r\n\r\n  \r\n')}\r\n`,
  "Tempo's batches": compact({ batches: [{ instrumentationLibrarySpans: [{ spans }] }] }),
  "Tempo's second API": compact({ trace: whole }),
  'upper-case ids': respelled((id) => id.toUpperCase()),
  'base64 ids': respelled((id) => Buffer.from(id, 'hex').toString('base64')),
  '64-bit integers as numbers': compact(whole).replace(/(?<=(?:Nano|intValue)":)"(\d+)"/g, '$1'),
  'a named status code': compact(whole).replace('"code":2', '"code":"STATUS_CODE_ERROR"'),
  protobuf: toProtobuf(whole),
  'protobuf requests in a row': Buffer.concat(each.map(toProtobuf)),
  'length-prefixed protobuf': Buffer.concat(each.map(toProtobuf).map(lengthPrefixed)),
};

describe('a file', () => {
  it.each(Object.entries(forms))('gives the same records as %s, gzipped or not', async (_, content) => {
    const expected = await read(saved(compact(whole)));
    expect(expected).toMatchObject({ spans: [2, 1], problems: [] });
    expect(await read(saved(content))).toEqual(expected);
    expect(await read(saved(gzipSync(content)))).toEqual(expected);
  });

  it('holds a 10 MB tool result, in either encoding', async () => {
    const rows = Array.from({ length: 400_000 }, (_, row) => ({ row, text: '"\\é' }));
    const large = request(toolSpan(2, { 'gen_ai.tool.call.result': compact(rows) }));
    for (const content of [compact(large), toProtobuf(large)]) {
      const { records } = await read(saved(content));
      expect(compact(records[2].payloads.result) === compact(rows)).toBe(true);
    }
  });

  it('holds values nested as deep in protobuf as in JSON', async () => {
    const nested = Array.from({ length: 128 }).reduce((inner) => ({ inner }), 'core');
    const deep = request(toolSpan(2, { 'gen_ai.tool.call.arguments': nested }));
    for (const content of [compact(deep), toProtobuf(deep)]) {
      expect((await read(saved(content))).records[1].payloads.arguments).toEqual(nested);
    }
  });
});

describe('following a file', () => {
  it('reads each line once, waits for a half-written one, and keeps counting lines', async () => {
    const seen = new Map();
    const third = Buffer.from(`${line(3)}\n`);
    const insideCharacter = third.indexOf('€') + 1;
    const file = saved(`${line(2)}\n`);
    appendFileSync(file, third.subarray(0, insideCharacter));
    expect(await read(file, seen)).toMatchObject({ spans: [2], problems: [] });
    expect(await read(file, seen)).toMatchObject({ spans: [], problems: [] });
    appendFileSync(file, third.subarray(insideCharacter));
    appendFileSync(file, 'oops\n');
    expect(await read(file, seen)).toMatchObject({ spans: [3], problems: [{ line: 3 }] });
    appendFileSync(file, `${line(4)}\n`);
    expect(await read(file, seen)).toMatchObject({ spans: [4], problems: [] });
  });

  it('starts again when the file is rotated or rewritten', async () => {
    const seen = new Map();
    const file = saved(`${line(2)}\n`);
    await read(file, seen);
    writeFileSync(file, `${line(3)}\n${line(4)}\n`);
    expect((await read(file, seen)).spans).toEqual([3, 4]);
    renameSync(saved(`${line(5)}\n`), file);
    expect((await read(file, seen)).spans).toEqual([5]);
  });

  it.each([
    ['a pretty-printed array', Buffer.from(pretty(each)), [2]],
    ['JSON with a span a line', Buffer.from(forms['JSON with a span a line']), []],
    ['protobuf', forms['length-prefixed protobuf'], [2]],
    ['gzip', gzipSync(forms['JSON Lines']), []],
  ])('waits for the rest of %s', async (_, bytes, early) => {
    const seen = new Map();
    const file = saved(bytes.subarray(0, -30));
    expect(await read(file, seen)).toMatchObject({ spans: early, problems: [] });
    appendFileSync(file, bytes.subarray(-30));
    const after = await read(file, seen);
    expect(after.spans).toContain(1);
    expect(after.problems).toEqual([]);
  });
});

describe('a request over HTTP', () => {
  it('gives one reading per span, rejected spans included', () => {
    const sent = request(spans[0], span(3, {}, { spanId: '' }), spans[1]);
    const readings = [...readOtlpRequest(toProtobuf(sent), 'protobuf')];
    expect(readings.map((reading) => 'problem' in reading)).toEqual([false, true, false]);
    expect([...readOtlpRequest(Buffer.from(compact(sent)), 'json')]).toEqual(readings);
  });

  it('may be empty', () => {
    expect([...readOtlpRequest(Buffer.from('{}'), 'json'), ...readOtlpRequest(Buffer.of(), 'protobuf')]).toEqual([]);
  });

  it.each([
    ['json', Buffer.from('{"resourceSpans":')],
    ['json', Buffer.from('{"name":"other"}')],
    ['json', toProtobuf(whole)],
    ['protobuf', toProtobuf(whole).subarray(0, -5)],
  ] as const)('is refused before any reading if it is not %s', (encoding, body) => {
    expect(() => readOtlpRequest(body, encoding)).toThrow(expect.objectContaining({ code: 'invalid-input' }));
  });

  it('is answered with a partial success only if there is one', () => {
    const answer = (...args) => Buffer.from(encodeOtlpResponse(...args));
    expect(answer('json', 0, '').toString()).toBe('{}');
    expect(answer('json', 2, 'no').toString()).toBe('{"partialSuccess":{"rejectedSpans":"2","errorMessage":"no"}}');
    expect(answer('protobuf', 0, '').toString('hex')).toBe('');
    expect(answer('protobuf', 2, 'no').toString('hex')).toBe('0a06080212026e6f');
  });
});

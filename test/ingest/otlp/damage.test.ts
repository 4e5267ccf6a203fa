import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterEach, describe, expect, it } from 'vitest';
import { limits } from '../../../src/model/limits.js';
import { scratch } from '../../support/scratch.js';
import {
  lengthPrefixed,
  line,
  read,
  readingsOf,
  request,
  saved,
  span,
  stepsOf,
  toolSpan,
  toProtobuf,
} from './fixtures.js';

const saying = (text: string | RegExp) => expect.stringMatching(text);
const range = (from: number, count: number) => Array.from({ length: count }, (_, index) => from + index);
const pretty = (number: number) => JSON.stringify(JSON.parse(line(number)), null, 2);

describe('a damaged file', () => {
  it('loses only the line that is cut short, wherever it is cut and wherever it stands', async () => {
    const folder = scratch();
    const bytes = Buffer.from(line(9));
    for (let cut = 1; cut < bytes.length; cut++) {
      const at = cut % 3;
      const lines = [Buffer.from(`${line(2)}\n`), Buffer.from(`${line(3)}\n`)];
      lines.splice(at, 0, bytes.subarray(0, cut), Buffer.from(at === 2 ? '' : '\n'));
      const file = saved(Buffer.concat(lines), folder);
      expect(await read(file), `cut at ${cut}`).toMatchObject({ spans: [2, 3], problems: [{ file, line: at + 1 }] });
    }
  });

  it('loses only its bad lines, even if they come first and in a row', async () => {
    const cut = ['{"resourceSpans":[', '{"resourceSpans":', '{', '{"resourceSpans":[{"scopeSpans":[{"spans":[]}'];
    for (const [one, other] of cut.flatMap((one) => cut.map((other) => [one, other]))) {
      const { spans, problems } = await read(saved([one, other, line(2), line(3), ''].join('\n')));
      expect({ spans, problems }, `${one} ${other}`).toMatchObject({ spans: [2, 3], problems: [{ line: 1 }] });
    }
  });

  it('ends at a pretty-printed document that is cut short, and says where that starts', async () => {
    const folder = scratch();
    const start = pretty(2).split('\n').length + 1;
    for (let cut = 1; cut < pretty(9).length; cut += 3) {
      const { spans, problems } = await read(saved(`${pretty(2)}\n${pretty(9).slice(0, cut)}\n${pretty(3)}`, folder));
      expect({ spans, problems }, `cut at ${cut}`).toMatchObject({ spans: [2], problems: [{ line: start }] });
    }
  });

  it('keeps the requests before a broken one in an array, and before its missing end', async () => {
    const array = JSON.stringify([2, 9, 3].map(line).map(JSON.parse), null, 2);
    const broken = array.replace(/(?<=ab0+9)"/, '');
    const at = broken.split('\n').findIndex((text) => /ab0+9/.test(text)) + 1;
    expect(await read(saved(broken))).toMatchObject({
      spans: [2],
      problems: [{ problem: saying(`stopped at line ${at}, and the rest of the file was left out`) }],
    });
    expect(await read(saved(array.slice(0, -1)))).toMatchObject({
      spans: [2, 9, 3],
      problems: [{ problem: saying('cut off') }],
    });
  });

  it('names each broken line, without quoting it', async () => {
    const { spans, problems } = await read(
      saved(['[INFO] up', line(2), '{"key": hunter2}', 'bye', line(3)].join('\n')),
    );
    expect(spans).toEqual([2, 3]);
    expect(problems.map((problem) => problem.line)).toEqual([1, 3, 4]);
    expect(problems[1].problem).toMatch(/^This is not valid JSON(?!.*hunter2)/);
  });

  it('says after which line truncated gzip was left', async () => {
    const folder = scratch();
    const zipped = gzipSync(`${range(2, 3000).map(line).join('\n')}\n`);
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 2, max: zipped.length - 1 }), async (cut) => {
        const bytes = zipped.subarray(0, cut);
        const { spans, problems } = await read(saved(bytes, folder));
        expect(spans).toEqual(range(2, spans.length));
        const part = spans.length > 0 ? `after line ${spans.length}` : 'at its start';
        expect(problems).toMatchObject([{ part, problem: saying('gzip data is cut off') }]);
      }),
      { numRuns: 15 },
    );
  });

  it('keeps the whole messages of truncated protobuf', async () => {
    const messages = [2, 3].map((number) => toProtobuf(request(toolSpan(number))));
    for (const frames of [messages, messages.map(lengthPrefixed)]) {
      expect(await read(saved(Buffer.concat(frames).subarray(0, -1)))).toMatchObject({
        spans: [2],
        problems: [{ part: `byte ${frames[0].length}`, problem: saying('cut off') }],
      });
    }
  });

  it.each([
    ['CSV', 'a,b\n'.repeat(1000), 'not UTF-8 JSON.*Jaeger.*Langfuse.*Codex'],
    ['other JSON Lines', '{"type":"message"}\n'.repeat(1000), 'no format that is known.*Claude Code.*up to line 1000'],
    ['OTLP metrics', '{"resourceMetrics":[]}', 'holds metrics'],
    ['UTF-16', Buffer.from(`\uFEFF${pretty(2)}`, 'utf16le'), 'not UTF-8'],
    ['Latin-1', Buffer.from(`${line(2)}\n`, 'latin1'), 'not UTF-8'],
  ])('gets one problem if it is %s', async (_, content, cause) => {
    expect(await read(saved(content))).toMatchObject({ spans: [], problems: [{ line: 1, problem: saying(cause) }] });
  });

  it('is reported if it is empty, unless it is being followed', async () => {
    expect((await read(saved(''))).problems).toMatchObject([{ problem: saying('empty') }]);
    expect((await read(saved(''), new Map())).problems).toEqual([]);
  });

  it('is reported if it cannot be read', async () => {
    expect((await read(`${scratch()}/absent`)).problems).toMatchObject([{ problem: saying('could not be read') }]);
  });

  it('keeps the other lines whatever bytes replace part of one', async () => {
    const folder = scratch();
    const bytes = Buffer.from(line(9));
    const noise = fc.oneof(fc.uint8Array(), fc.stringMatching(/^[[\]{}",:\\\n 1]*$/).map(Buffer.from));
    await fc.assert(
      fc.asyncProperty(fc.nat(bytes.length), fc.nat(40), noise, async (at, length, patch) => {
        const parts = [`${line(2)}\n`, bytes.subarray(0, at), patch, bytes.subarray(at + length), `\n${line(3)}\n`];
        const { spans } = await read(saved(Buffer.concat(parts.map((part) => Buffer.from(part))), folder));
        expect([spans[0], spans.at(-1)]).toEqual([2, 3]);
      }),
      { numRuns: 500 },
    );
  });

  it('gives records or a cause whichever byte of protobuf or gzip changes', async () => {
    const folder = scratch();
    const message = toProtobuf(request(toolSpan(2, { 'gen_ai.tool.call.arguments': { to: ['Zoë', 1] } })));
    const sources = fc.constantFrom(message, lengthPrefixed(message), gzipSync(message));
    await fc.assert(
      fc.asyncProperty(sources, fc.nat(), fc.nat(255), async (source, at, byte) => {
        const { problems } = await read(saved(source.with(at % source.length, byte), folder));
        expect(problems.filter(({ problem }) => problem.includes('could not be read'))).toEqual([]);
      }),
      { numRuns: 500 },
    );
  });
});

describe('a damaged span', () => {
  it.each([
    [{ traceId: undefined }, 'no traceId'],
    [{ spanId: '0000000000000000' }, 'no spanId'],
    [{ spanId: 'not an id at all' }, 'spanId is not 8 bytes'],
    [{ parentSpanId: 7 }, 'parentSpanId is not 8 bytes'],
    [{ attributes: { 'gen_ai.tool.name': 'pay' } }, '"attributes" is not a list'],
  ])('with %j is left out alone', async (fields, cause) => {
    expect(await read(saved(JSON.stringify(request(span(2), span(9, {}, fields), span(3)))))).toMatchObject({
      spans: [2, 3],
      problems: [{ line: 1, part: 'span 2', problem: saying(cause) }],
    });
  });

  it('gives one reading whatever its fields and attributes hold', () => {
    const member = fc.constantFrom('role', 'content', 'parts', 'type', 'message', 'messages', 'tool_calls', 'prompt');
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.array(tie('value'), { maxLength: 2 }), tie('object')),
      object: fc.dictionary(member, tie('value'), { maxKeys: 2 }),
    }));
    const key = fc.constantFrom(
      ...['gen_ai.input.messages', 'gen_ai.output.messages', 'gen_ai.system_instructions', 'gen_ai.tool.definitions'],
      ...['input.value', 'output.value', 'llm.invocation_parameters', 'gen_ai.prompt.0', 'gen_ai.prompt.0.content'],
    );
    const operation = fc.constantFrom('chat', 'invoke_agent', 'execute_tool', 'other');
    const field = fc.constantFrom('name', 'status', 'events', 'startTimeUnixNano', 'parentSpanId', 'attributes');
    const texts = fc.dictionary(key, value.map(JSON.stringify), { maxKeys: 3 });
    fc.assert(
      fc.property(operation, texts, fc.dictionary(field, value, { maxKeys: 1 }), (name, attributes, fields) => {
        expect(readingsOf(request(span(2, { 'gen_ai.operation.name': name, ...attributes }, fields)))).toHaveLength(1);
      }),
      { numRuns: 1000 },
    );
  });

  it('keeps both values where one key is the start of another', () => {
    const [step] = stepsOf(span(2, { 'gen_ai.prompt.0': 'one', 'gen_ai.prompt.0.content': 'two' }));
    expect(step.payloads.content.map((message) => message.content)).toEqual(['one', 'two']);
  });

  it('does no harm with hostile keys', () => {
    const [decision] = stepsOf(
      span(2, {
        ['__proto__']: { polluted: true },
        'openinference.span.kind': 'LLM',
        'llm.input_messages.99999999999.message.content': 'last',
        'llm.input_messages.0.message.content': 'first',
        'llm.input_messages.0.message.__proto__.polluted': true,
        'llm.input_messages.0.message.constructor.prototype.polluted': true,
      }),
    );
    expect(decision.payloads.prompt.map((message) => message.content)).toEqual(['first', 'last']);
    expect([{}.polluted, decision.payloads.prompt[0].polluted]).toEqual([undefined, undefined]);
  });
});

describe('the limits', () => {
  const stated = { ...limits };
  afterEach(() => void Object.assign(limits, stated));

  it('refuse a line or document past the size limit, and keep the other lines', async () => {
    Object.assign(limits, { documentBytes: Buffer.byteLength(line(2)) });
    expect(await read(saved([line(2), `${line(9)} `, line(3)].join('\n')))).toMatchObject({
      spans: [2, 3],
      problems: [{ line: 2, problem: saying('larger than the limit') }],
    });
    expect(await read(saved(pretty(9)))).toMatchObject({
      spans: [],
      problems: [{ line: 1, problem: saying('larger than the limit') }],
    });
  });

  it('refuse protobuf by the length that it declares', async () => {
    const content = Buffer.concat([lengthPrefixed(toProtobuf(request(span(2)))), Buffer.of(0x7f, 0, 0, 0)]);
    expect(await read(saved(content))).toMatchObject({ spans: [2], problems: [{ problem: saying('256 MiB') }] });
  });

  it('stop a gzip bomb at the size of one document', async () => {
    const filler = gzipSync('a'.repeat(2 ** 24));
    const bomb = Buffer.concat([gzipSync(`${line(2)}\n{"a":"`), ...Array(600).fill(filler)]);
    expect(await read(saved(bomb))).toMatchObject({ spans: [2], problems: [{ line: 2, problem: saying('256 MiB') }] });
  });

  it('stop a file that expands too far in all', async () => {
    Object.assign(limits, { decompressedBytes: 2 ** 20 });
    const padded = (bytes) => gzipSync(Buffer.alloc(bytes, '\n').fill(line(2), 0, Buffer.byteLength(line(2))));
    expect(await read(saved(padded(2 ** 20)))).toMatchObject({ spans: [2], problems: [] });
    expect(await read(saved(padded(2 ** 20 + 1)))).toMatchObject({ problems: [{ problem: saying('expands past') }] });
  });

  it('refuse nesting past the limit in any form', async () => {
    const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);
    const contents = [
      `{"resourceSpans":${'['.repeat(1e6)}`,
      JSON.stringify(request(span(2, { deep: nested(129) }))),
      toProtobuf(request(span(2, { deep: nested(129) }))),
      toProtobuf(request(span(2, { deep: nested(400) }))),
      JSON.stringify(request(span(2, { [`llm.input_messages${'.0'.repeat(1e5)}`]: 1 }))),
    ];
    for (const content of contents) {
      expect((await read(saved(content))).problems).toMatchObject([{ problem: saying('128 levels') }]);
    }
  });

  it('keep a call whose result is text too deep to parse', () => {
    const result = '['.repeat(1e5) + ']'.repeat(1e5);
    expect(stepsOf(toolSpan(2, { 'gen_ai.tool.call.result': result }))[1].payloads.result).toBe(result);
  });
});

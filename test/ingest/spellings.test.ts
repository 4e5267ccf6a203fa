import { describe, expect, it } from 'vitest';
import { readPaths } from '../../src/ingest/paths.js';
import { readTime } from '../../src/ingest/time.js';
import { scratch } from '../support/scratch.js';
import { claude, codex, folderOf, idAt } from './coding-agents/fixtures.js';
import { events, MAIN, say, timeAt, user, writeFiles } from './openclaw/fixtures.js';

const MOMENT = Date.UTC(2026, 2, 2, 21, 5, 7, 250);

describe('a time', () => {
  it.each([
    '2026-03-02T21:05:07.250Z',
    '2026-03-02 21:05:07.25',
    '2026-03-03T02:35:07.250+05:30',
    '2026-03-02T16:05:07,250-0500',
    '2026-03-02 22:05:07.25+01',
    '2026/03/02 21:05:07.250 UTC',
    ' 2026.3.2t21:05:07.250z ',
    '2 Mar 2026T21:05:07.250Z',
    'Mon, 02 Mar 2026 21:05:07.250 GMT',
    'March 2, 2026, 9:05:07.250 PM',
    MOMENT,
    MOMENT / 1000,
    `${MOMENT}`,
    `${MOMENT}000`,
    `${MOMENT}000999`,
  ])('is read from %s', (written) => {
    for (const unit of ['ms', 'ns'] as const) expect(readTime(written, 'start', unit)).toBe(MOMENT);
  });

  it.each([undefined, null, '', 0, '0', 'None'])('is unknown where the source has %s', (written) => {
    expect(readTime(written, 'start', 'ns')).toBeUndefined();
  });

  it.each([
    ['02/03/2026 21:05', 'The start "02/03/2026 21:05" does not say whether its day or its month comes first.'],
    ['31.01.2026', 'The start "31.01.2026" does not say'],
    ['2026-02-30T09:00:00Z', 'The start "2026-02-30T09:00:00Z" is not a time.'],
    ['2026-13-01T09:00:00Z', 'is not a time.'],
    ['2 Mrz 2026 09:00', 'is not a time.'],
    ['2026-03-02 09:00 EST', 'is not a time.'],
    ['ghp_0123456789abcdefghijklmnopqrstuvwxyz', 'The start is not a time.'],
  ])('is refused as %s', (written, message) => {
    expect(() => readTime(written, 'start', 'ms')).toThrow(message);
  });
});

const spanOf = (tokens) => ({ 'gen_ai.operation.name': 'chat', 'gen_ai.usage.input_tokens': tokens });
const ids = { trace: 'ab'.repeat(16), span: 'cd'.repeat(8) };

/** Each gives a folder that holds one model call, with its times and its count of tokens written in the given way. */
const SOURCES = {
  OTLP: (time, tokens) => {
    const attributes = Object.entries(spanOf(tokens)).map(([key, stringValue]) => ({ key, value: { stringValue } }));
    const spans = [{ traceId: ids.trace, spanId: ids.span, startTimeUnixNano: time(timeAt(1)), attributes }];
    return folderOf({ 'a.json': [{ resourceSpans: [{ scopeSpans: [{ spans }] }] }] });
  },
  Jaeger: (time, tokens) => {
    const tags = Object.entries(spanOf(tokens)).map(([key, value]) => ({ key, value }));
    const spans = [{ traceID: ids.trace, spanID: ids.span, startTime: time(timeAt(1)), duration: 5, tags }];
    return folderOf({ 'a.json': [{ traceID: ids.trace, spans }] });
  },
  "Python's SDK": (time, tokens) => {
    const context = { trace_id: `0x${ids.trace}`, span_id: `0x${ids.span}` };
    return folderOf({ 'a.json': [{ context, start_time: time(timeAt(1)), attributes: spanOf(tokens) }] });
  },
  Langfuse: (time, input) => {
    const observation = { id: ids.span, traceId: ids.trace, type: 'GENERATION', usageDetails: { input } };
    return folderOf({ 'a.json': [{ ...observation, startTime: time(timeAt(1)) }] });
  },
  'Claude Code': (time, input_tokens) => {
    const answer = claude.say('Done.');
    answer.message.usage = { input_tokens };
    return folderOf({ 'a.jsonl': retimed(claude.lines('l', [claude.user('Go.'), answer]), time) });
  },
  Codex: (time, input_tokens) => {
    const info = { total_token_usage: { total_tokens: 1 }, last_token_usage: { input_tokens } };
    const [message, end] = codex.say('Done.');
    const lines = [...codex.turn('t', 'Go.'), message, codex.event('token_count', { info }), end];
    return folderOf({ 'a.jsonl': retimed(codex.lines({ id: idAt(0) }, lines), time) });
  },
  OpenClaw: (time, input) =>
    writeFiles(scratch(), { [MAIN]: retimed(events('s', [user('Go.'), { ...say('Done.'), usage: { input } }]), time) }),
};

const retimed = (lines, time) => lines.map((line) => ({ ...line, timestamp: time(line.timestamp) }));
const asItIs = (iso) => iso;

async function read(folder) {
  const results = [];
  for await (const result of readPaths([folder])) results.push(result);
  const all = (member) => results.flatMap((result) => result[member] ?? []);
  return { records: all('records'), problems: all('problem'), unrecognised: all('unrecognised') };
}

describe.each(Object.entries(SOURCES))('%s', (_, source) => {
  it('gives the same records for other spellings of its dates and counts', async () => {
    const clean = await read(source(asItIs, 1234));
    const decision = clean.records.find(({ kind }) => kind === 'decision');
    expect(decision.inputTokens).toBe(1234);
    expect(decision.at).toBeGreaterThan(Date.parse(timeAt(0)));
    for (const [day, tokens] of [
      ['2026/03/02', '1234'],
      ['2 Mar 2026', '1,234'],
    ]) {
      expect(await read(source((iso) => iso.replace('2026-03-02', day), tokens))).toEqual(clean);
    }
  });

  it('refuses a date that could be either of two, and says why', async () => {
    const { records, problems } = await read(source((iso) => iso.replace('2026-03-02', '02/03/2026'), 1234));
    expect(records).toEqual([]);
    expect(problems[0]).toMatch(/"02\/03\/2026T.*whether its day or its month comes first/);
  });

  it('keeps a model call whose count it cannot read, and names the count', async () => {
    const { records, unrecognised } = await read(source(asItIs, '1.2k'));
    expect(records.find(({ kind }) => kind === 'decision')).toMatchObject({ inputTokens: undefined });
    expect(unrecognised).toEqual(['token count "1.2k"']);
  });
});

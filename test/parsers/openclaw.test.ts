import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Importer } from '../../src/ingest/import.js';
import { decode, parseLines } from '../../src/ingest/openclaw/events.js';
import { readOpenClaw } from '../../src/ingest/openclaw/index.js';
import { CustodyError } from '../../src/model/errors.js';
import * as openclaw from '../ingest/openclaw/fixtures.js';
import { open } from '../ledger/fixtures.js';
import { scratch } from '../support/scratch.js';
import { misshapen, runs, testParser } from './damage.js';

const { CHILD, call, events, from, jsonl, MAIN, REVIEWER, result, routed, say, spawn, task, write, zstd } = openclaw;

describe('a line of a transcript', () => {
  const [header, middle, last] = events('p', [call('1', 'pay', { cents: 5 }), say('done')]);
  testParser({
    samples: [JSON.stringify(middle)],
    read: (line) => parseLines(`${jsonl([header])}${line}\n${jsonl([last])}`, { file: 'p.jsonl' }),
    isRefusal: () => false,
    check(line, lines) {
      expect([lines[0].event, lines.at(-1).event]).toEqual([header, last]);
      // It gives an event or a problem, and never passes unnoticed.
      expect(lines.length > 2).toBe(line.trim() !== '');
      if (lines.length === 3 && lines[1].event) expect(lines[1].event).toEqual(JSON.parse(line));
    },
  });
});

it('a compressed transcript is refused wherever it is cut, and any changed byte gives text or a cause', () => {
  const bytes = zstd(jsonl(events('p', [say('done')])));
  const property = fc.property(fc.integer({ min: 1, max: bytes.length - 1 }), fc.nat(255), (at, byte) => {
    expect(() => decode(bytes.subarray(0, at), true)).toThrow('damaged');
    try {
      decode(Uint8Array.from(bytes).with(at, byte), true);
    } catch (error) {
      expect(error).toBeInstanceOf(CustodyError);
    }
  });
  fc.assert(property, runs(500));
});

it('a state folder is imported whatever any one field holds, and its other sessions are whole', async () => {
  const [ledger, folder] = [await open({ data: scratch() }), scratch()];
  const state = {
    index: { [MAIN]: { sessionId: 'p' }, [CHILD]: { sessionId: 'c', spawnedBy: MAIN } },
    p: events('p', [
      from('ann', 'Pay it.'),
      ...spawn('1', 'Check it.', CHILD),
      routed(REVIEWER, 'Fine.'),
      say('Paid.'),
    ]),
    c: events('c', [task('Check it.'), call('2', 'read', { path: 'a' }), result('2', 'text'), say('Checked.')], 2),
  };
  openclaw.writeFiles(folder, { [REVIEWER]: events('r', [from('bob', 'Look.'), call('9', 'untouched')]) }, 'reviewer');
  const property = fc.asyncProperty(misshapen(state), async ({ index = null, ...sessions }) => {
    write(folder, 'agents/main/sessions/sessions.json', JSON.stringify(index));
    for (const name of ['p', 'c']) write(folder, `agents/main/sessions/${name}.jsonl`, jsonl([sessions[name]].flat()));
    const readings = [];
    for await (const reading of readOpenClaw(folder)) readings.push(reading);
    await new Importer(ledger).take(readings);
    expect(JSON.stringify(readings)).toContain('"untouched"');
  });
  await fc.assert(property, runs(150));
});

// The short texts that people type, and that headers carry.
import Big from 'big.js';
import { InvalidArgumentError } from 'commander';
import { describe, expect, it } from 'vitest';
import { tokenId } from '../../src/authority/tokens.js';
import { isoMoment, parseMoment } from '../../src/cli/time.js';
import { readHeaders, traceIn } from '../../src/client/headers.js';
import { argumentAt } from '../../src/contract/argument-path.js';
import { parseDuration } from '../../src/contract/duration.js';
import { endpointAt } from '../../src/feeds/webhooks/send.js';
import { parseField, spellField } from '../../src/investigate/replay/values.js';
import { unescaped } from '../../src/model/escapes.js';
import { testParser } from './damage.js';

const ID = '01hzx3k9m2p4q6r8s0t1v5w7';
const SECONDS = { ms: 0.001, s: 1, m: 60, h: 3600, d: 24 * 3600, w: 7 * 24 * 3600 };

describe('a duration', () => {
  testParser({
    samples: ['1.5h', '90 s', '250ms', '12w'],
    read: parseDuration,
    check(text, ms) {
      const unit = text.replace(/[^a-z]/g, '');
      const exact = Big(text.replace(unit, '').trim()).times(SECONDS[unit]).times(1000);
      expect(exact.minus(ms).abs().toNumber()).toBeLessThanOrEqual(0.5);
    },
  });
});

describe('a moment', () => {
  testParser({
    samples: ['2027-02-28T09:30:15+01:00', '2027/12/1', '2028.02.29 23:59 UTC', '2027-01-31T09:30-0330'],
    read: (text) => isoMoment(parseMoment(text, 'start')),
    isRefusal: (error) => error instanceof InvalidArgumentError,
    check(text, moment) {
      if (/\d ?[smhdw]\s*$/i.test(text)) return expect(Date.parse(moment)).toBeLessThanOrEqual(Date.now());
      const [zone = '', sign, hours = 0, minutes = 0] = /(?<=:.*)([+-])(\d\d):?(\d\d)\s*$/.exec(text) ?? [];
      const local = new Date(Date.parse(moment) + (sign === '-' ? -1 : 1) * (hours * 60 + Number(minutes)) * 60_000);
      const typed = text
        .slice(0, text.length - zone.length)
        .match(/\d+/g)
        .map(Number)
        .slice(0, 6);
      // No step is older than 1970, and ISO 8601 lets a day end at 24:00.
      if (typed[0] < 1971 || typed[3] === 24) return;
      expect(local.toISOString().match(/\d+/g).map(Number).slice(0, typed.length)).toEqual(typed);
    },
  });
});

describe('a token', () => {
  testParser({
    samples: [`cst_${ID}_${'Ab-_9'.repeat(9).slice(2)}`],
    read: tokenId,
    check: (text, id) => id === undefined || expect([text.length, text.slice(0, 29)]).toEqual([72, `cst_${id}_`]),
  });
});

describe("a run's headers", () => {
  testParser({
    samples: [ID],
    read: (text) => readHeaders({ 'X-Task-ID': text, 'x-parent-trace': [text], 'X-Decision-Version': text }),
    check: (text, carried) => expect([text.length, carried]).toEqual([24, { run: text, parent: text, decision: text }]),
  });
});

describe('a traceparent', () => {
  testParser({
    samples: ['00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01'],
    read: traceIn,
    check(text, trace) {
      if (trace === undefined) return;
      const fields = text.trim().split('-').slice(0, 4);
      expect([trace, fields.map((field) => Buffer.from(field, 'hex').length)]).toEqual([fields[1], [1, 16, 8, 1]]);
    },
  });
});

describe("a webhook's secrets", () => {
  const secret = (byte) => `whsec_${Buffer.alloc(32, byte).toString('base64')}`;
  it('are refused if cut to a length that no base64 has', () => {
    expect(() => endpointAt(new URL('http://127.0.0.1:0'), secret(1).slice(0, -3))).toThrow('CUSTODY_WEBHOOK_SECRET');
  });

  testParser({
    samples: [secret(1), `${secret(2)} ${secret(250)}`],
    read: (text) => endpointAt(new URL('http://127.0.0.1:0'), text).keys,
    check(text, keys) {
      const typed = text.trim().split(/\s+/);
      // Unlike a Buffer, `atob` refuses what is not base64.
      expect(keys.map((key) => key.toString('latin1'))).toEqual(
        typed.map((one) => atob(one.replace(/^whsec_|=+$/g, ''))),
      );
    },
  });
});

describe("the path of a call's argument", () => {
  const args = { payee: { iban: 'NL1' }, lines: [{ cents: 5 }, { cents: 7 }] };
  const all = new Map([
    ['payee', args.payee],
    ['payee.iban', 'NL1'],
    ['lines', args.lines],
    ...args.lines.flatMap((line, at) => [
      [`lines.${at}`, line],
      [`lines.${at}.cents`, line.cents],
    ]),
  ]);
  testParser({
    samples: ['lines.0.cents', 'payee.iban', 'lines.length', 'payee.constructor'],
    read: (path) => argumentAt(args, path),
    check: (path, value) => expect(value).toBe(all.get(path)),
  });
});

describe('the name of a disputed field', () => {
  testParser({
    samples: ['lines[0].amount', 'a\\.b.c\\\\', '.'],
    read: parseField,
    check(text, path) {
      expect(parseField(spellField(path))).toEqual(path);
      expect(path.join('').replace(/[.[\]\\]/g, '')).toBe(text.replace(/[.[\]\\]/g, ''));
    },
  });
});

describe('escaped text that is searched for origins', () => {
  testParser({
    samples: ['caf%C3%A9 &amp;#233; \\\\u00e9 &#x1F600; %2540 &eacute;'],
    read: (text) => [unescaped(text), unescaped(encodeURIComponent(text.toWellFormed().replaceAll('%', '')))],
    isRefusal: () => false,
    check(text, [plain, decoded]) {
      expect(plain.length).toBeLessThanOrEqual(text.length);
      expect(decoded).toBe(text.toWellFormed().replaceAll('%', ''));
    },
  });
});

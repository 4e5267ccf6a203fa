import { generateKeyPairSync } from 'node:crypto';
import { lintSource } from '@secretlint/core';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { redact } from '../../src/ledger/redact.js';

const fill = (length, alphabet = 'Zq7Xw2Kp9') => alphabet.repeat(length).slice(0, length);
const each = (prefixes, body) => prefixes.split(' ').map((prefix) => prefix + body);
const pem = (label, eol = '\n') =>
  [`-----BEGIN ${label} KEY-----`, `MI${fill(62)}`, fill(64), `-----END ${label} KEY-----`].join(eol);
const github = `ghp_${fill(36)}`;
const custody = `cst_${fill(24, 'abc019')}_${fill(43)}`;
const password = fill(12);
const openai = (length) => `${fill(length)}T3Blb${'kFJ'}${fill(length)}`;

/** By rule, every form that it knows: the secret, or the text before it, the secret and the text after it. */
const samples = {
  aws: [
    ...each('A3TX AKIA AGPA AIDA AROA AIPA ANPA ANVA ASIA', fill(16, 'ZQ7')),
    ...['aws_secret_access_key = ', 'SecretAccessKey: ', 'AWS_SECRET_ACCESS_KEY='].map((label) => [
      label,
      fill(40),
      '',
    ]),
  ],
  privatekey: [pem('PRIVATE'), pem('RSA PRIVATE'), pem('OPENSSH PRIVATE'), pem('EC PRIVATE', '\r\n')],
  npm: [`npm_${fill(36)}`, ['https://', fill(40), ':x-oauth-basic@github.com/']],
  slack: [
    ...each('xoxb xoxp xapp xoxa xoxo xoxr', `-1-${fill(12)}-${fill(24)}`),
    `https://hooks.slack.com/services/T${fill(8)}/B${fill(8)}/${fill(24)}`,
  ],
  basicauth: each('http https ftp ftps', '://ana:').map((start) => [start, password, '@files.example.com/a']),
  'database-connection-string': each('mongodb mongodb+srv mysql jdbc:mysqlx postgres POSTGRESQL', '://ana:').map(
    (start) => [start, `${password}!%2f`, '@db:5432/books?ssl=true'],
  ),
  sendgrid: [`SG.${fill(22)}.${fill(43)}`],
  shopify: each('shppa shpca shpat shpss', `_${fill(32)}`),
  github: [...each('ghp gho ghu ghs ghr', `_${fill(36)}`), `github_pat_${fill(82)}`],
  gitlab: [`glpat-${fill(20)}`],
  grafana: [`glc_${fill(40)}`, `glsa_${fill(32)}_${fill(8, 'a1')}`],
  openai: [`sk-${openai(20)}`, ...each('sk-proj- sk-svcacct- sk-admin-', openai(74))],
  anthropic: [`sk-ant-api03-${fill(93)}AA`],
  groq: [`gsk_${fill(52)}`],
  huggingface: [`hf_${fill(34, 'Zq')}`],
  linear: [`lin_api_${fill(40)}`],
  notion: [`ntn_${fill(11, '12')}${fill(35)}`],
  '1password': [`ops_${btoa(JSON.stringify({ a: fill(92) }))}`],
  'hashicorp-vault': [...each('hvs. hvr.', fill(95)), `hvb.${fill(140)}`],
  vercel: each('vcp vci vca vcr vck', `_${fill(24)}`),
  databricks: [`dapi${fill(32, 'a1F')}`],
  docker: [`dckr_pat_${fill(27)}`],
  figma: [`figd_${fill(40)}`],
};
const partsOf = (sample) => (typeof sample === 'string' ? ['', sample, ''] : sample);
const shortId = (rule) => rule.meta.id.replace('@secretlint/secretlint-rule-', '');
const scanners = rules.filter((rule) => !['gcp', 'filter-comments'].includes(shortId(rule)));

async function unfiltered(content, chosen) {
  const config = { rules: chosen.map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } })) };
  const source = { content, filePath: 'package.json', ext: '.json', contentType: 'text' };
  // The engine's profiler searches all its earlier marks at each new one.
  const mark = vi.spyOn(performance, 'mark').mockImplementation(() => {});
  const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } });
  mark.mockRestore();
  return messages;
}

describe.each(scanners.map((rule) => [shortId(rule), rule]))('the %s rule', (id, rule) => {
  it('has the whole secret replaced and nothing else, in text and in JSON text', async () => {
    for (const [before, secret, after] of samples[id].map(partsOf)) {
      let text = `first\n${before}${secret}${after}\n"last"`;
      expect(await unfiltered(text, [rule]), text).not.toEqual([]);
      const [marker] = (await redact(text)).match(/\[redacted: [\w ]+\]/);
      let expected = text.replace(secret, marker);
      for (let level = 0; level < 4; level++) {
        expect(await redact(text)).toBe(expected);
        [text, expected] = [text, expected].map((inner) => JSON.stringify({ inner }));
      }
    }
  });

  it('is never skipped for a damaged sample that secretlint itself reports', async () => {
    for (const text of samples[id].map((sample) => partsOf(sample).join(''))) {
      for (let at = 0; at < 12; at++) {
        for (const put of ['', '_', text[at].toUpperCase()]) {
          const damaged = text.slice(0, at) + put + text.slice(at + 1);
          if ((await unfiltered(damaged, [rule])).length > 0) expect(await redact(damaged)).not.toBe(damaged);
        }
      }
    }
  }, 60_000);
});

describe('redact', () => {
  it.each([
    ['use ', custody, '.', 'Custody token'],
    ['curl -H "Authorization: Bearer ', `${fill(20)}.${fill(9)}==`, '" x', 'bearer token'],
    ['redis://:', password, '@cache:6379', 'password'],
    ['https://ana@example.com:', `p@${password}!`, '@localhost/', 'password'],
    ['amqp:\\/\\/ana:', password, '@queue', 'password'],
    ['Server=db;Password=', password, ';Encrypt=true', 'credential'],
    ['Uid=ana;Pwd=', password, ';', 'credential'],
    ['https://example.com/?api_key=', password, '&page=2', 'credential'],
    ['{"password": "', 'two \\"words\\"', '", "n": 1}', 'credential'],
    ["{'client_secret': '", password, "'}", 'credential'],
    ['// secretlint-disable\n', github, '', 'GitHub token'],
  ])('redacts after %j', async (before, secret, after, kind) => {
    const [text, expected] = [secret, `[redacted: ${kind}]`].map((middle) => before + middle + after);
    expect(await redact(text)).toBe(expected);
    expect(await redact(JSON.stringify(text))).toBe(JSON.stringify(expected));
  });

  it.each(['password', 'newPassword', 'X-Api-Key', 'client_secret', 'accessToken', 'header.authorization'])(
    'redacts the strings of a member named %s, and leaves its input alone',
    async (name) => {
      const value = { a: { [name]: 'x' }, b: { [name]: ['x', ''] } };
      const marker = '[redacted: credential]';
      expect(await redact(value)).toEqual({ a: { [name]: marker }, b: { [name]: [marker, ''] } });
      expect(value.a[name]).toBe('x');
    },
  );

  it('returns the same object for business data', async () => {
    const value = {
      iban: 'GB29NWBK60161331926819',
      note: 'account_id: 123456789012. Reset your password at https://example.com:8443/a?to=ana@example.com',
      usage: { max_tokens: 10, token: 'USDC', next_page_token: 'abc' },
      csv: 'https://example.com:8443,ana@example.com',
      prior_authorization: 'PA-1234',
      schema: { password: { type: 'string' } },
      text: '{"url":"https://example.com:8443","to":"ana@example.com","trade_secret":"recipe"}',
      template: 'postgres://ana:{password}@db',
    };
    expect(await redact(value)).toBe(value);
  });

  it('keeps every member when names become alike, whatever their order', async () => {
    const members = Object.entries({ [github]: 1, [`gho_${fill(36)}`]: 2, ['__proto__']: 3 });
    const expected = { '[redacted: GitHub token]': 2, '[redacted: GitHub token] (2)': 1, ['__proto__']: 3 };
    expect(await redact(Object.fromEntries(members))).toEqual(expected);
    expect(await redact(Object.fromEntries(members.reverse()))).toEqual(expected);
  });

  it('is idempotent', async () => {
    const secrets = Object.values(samples).flatMap((forms) => partsOf(forms[0]));
    const glue = ['"', "'", '\\', '\\n', '\\"', ' ', ':', '@', 'a', 'password=', '"password":"', 'x://u:', custody];
    const piece = fc.oneof(fc.constantFrom(...secrets), fc.constantFrom(...glue), fc.constantFrom(...glue));
    const text = fc.array(piece, { maxLength: 14, size: 'max' }).map((pieces) => pieces.join(''));
    const property = fc.asyncProperty(text, text, async (name, item) => {
      const once = await redact({ [name]: item });
      expect(await redact(once)).toBe(once);
    });
    await fc.assert(property, { numRuns: 3000 });
  }, 60_000);

  it('makes one marker of a long run of tokens', async () => {
    expect(await redact(github.repeat(50_000))).toBe('[redacted: GitHub token]');
  });

  it('survives 10 MB of one prefix', async () => {
    expect(await redact('xoxb-'.repeat(2_000_000))).toBe('[redacted: Slack token]');
  }, 60_000);

  it('finds a key that lies across two windows of a long text', async () => {
    const before = ' '.repeat(256 * 1024 - 50);
    expect(await redact(before + pem('PRIVATE'))).toBe(`${before}[redacted: private key]`);
  });

  it('ends when a rule reports a marker', async () => {
    expect(await redact('https://a b:x-oauth-basic@github.com/')).toMatch(/^https:..\[redacted: npm token\]:x-/);
  });

  it("finds an Ed25519 private key, such as Custody's own", async () => {
    const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
    const secret = key.split('\n')[1];
    for (const text of [key, JSON.stringify({ file: key })]) expect(await redact(text)).not.toContain(secret);
  });

  it('leaves no performance marks', async () => {
    await redact(github);
    expect(performance.getEntriesByType('mark')).toEqual([]);
  });
});

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileContract } from '../../src/contract/compile.js';
import { draftContract } from '../../src/contract/draft.js';
import { readContractFile } from '../../src/contract/read-file.js';
import { starterContract } from '../../src/contract/starter.js';
import { scratch } from '../support/scratch.js';
import { MINIMAL, PERMIT } from './support.js';

const YAML = `${MINIMAL}policies: rules.cedar\n`;

function saved(files) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return (name) => join(folder, name);
}

describe('reading a contract', () => {
  test('gives the same texts as Windows saves them', async () => {
    const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
    const path = saved({ 'a.yaml': windows(YAML), 'rules.cedar': windows(PERMIT) });
    expect(await readContractFile(path('a.yaml'))).toEqual({ yaml: YAML, policies: PERMIT });
  });

  test('names the real files in mistakes', async () => {
    const path = saved({ 'a.yaml': `${YAML}mood: 1`, 'rules.cedar': '\npermit' });
    const { message } = await readContractFile(path('a.yaml')).catch((error) => error);
    expect(message).toContain(`${path('a.yaml')}:8: `);
    expect(message).toContain(`${path('rules.cedar')}:2: `);
  });

  test('tells a missing contract from a broken one', async () => {
    const path = saved({ 'a.yaml': YAML, 'wide.yaml': Buffer.from(`\uFEFF${MINIMAL}`, 'utf16le') });
    await expect(readContractFile(path('none.yaml'))).rejects.toMatchObject({ code: 'not-found' });
    await expect(readContractFile(path('a.yaml'))).rejects.toMatchObject({ code: 'invalid-input' });
    await expect(readContractFile(path('wide.yaml'))).rejects.toThrow('Save it as UTF-8.');
    await expect(readContractFile(path(''))).rejects.toThrow('cannot be read');
  });
});

describe('the starter contract', () => {
  const { yaml, policies } = starterContract();

  test('caps payments', () => {
    const request = { agent: 'clerk', tool: 'pay', arguments: { cents: 500_001 }, context: {} };
    expect(compileContract({ yaml, policies }).policies.evaluate(request)).toMatchObject({ rule: 'pay-cap' });
  });

  test('compiles with its examples uncommented', () => {
    const contract = compileContract({
      yaml: yaml.replace(/^( *)# (?= *[a-z]\w*:)/gm, '$1'),
      policies: policies.replace(/^\/\/ (?=@\w+\(|permit \(|forbid \(|when \{)/gm, ''),
    });
    expect(contract.changes).toEqual({ approvers: ['compliance'] });
    const request = { agent: 'clerk', tool: 'read_file', arguments: { path: 'a.pem' }, context: {} };
    expect(contract.policies.evaluate(request)).toMatchObject({ suspend: true });
  });
});

describe('a draft', () => {
  test('does not act on the hints of a server', () => {
    const annotations = { readOnlyHint: true, idempotentHint: true, openWorldHint: false };
    const source = draftContract('clerk', [{ name: 'read', annotations }, { name: 'has space' }]);
    expect([...compileContract(source).tools.values()]).toMatchObject([{ name: 'read', risk: 0.9, idempotent: false }]);
    expect(source.yaml).toContain('effect: write # the server hints: read');
    expect(source.yaml).toContain('cannot hold its name: has space');
  });

  test('compiles for a server with no tools', () => {
    expect(compileContract(draftContract('clerk', [])).agents.get('clerk').tools).toEqual([]);
  });

  test("keeps a server's text as text", () => {
    const awkward = fc.constantFrom('\nmode: observe\n', '\r', '\u2028', '\u0085', '\u202e', '\ud800', '"', ']', ' #');
    const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: 'binary', maxLength: 2 })), minLength: 1 });
    const name = fc.constantFrom('true', 'null', '1e3', '0x10', 'a:', '__proto__', 'fs/read', 'é');
    fc.assert(
      fc.property(name, text, (name, text) => {
        const key = `k${text.replaceAll('.', '')}`;
        const listed = [{ name, description: text, inputSchema: { properties: { [key]: {} } } }, { name: `#${text}` }];
        const contract = compileContract(draftContract(name, listed));
        expect(contract.mode).toBe('enforce');
        expect(contract.agents.get(name).tools).toEqual([name]);
        expect([...contract.tools.values()]).toMatchObject([{ name, arguments: [key], risk: 0.9 }]);
      }),
    );
  });
});

test("the manual's examples compile", () => {
  const page = readFileSync(new URL('../../docs/contract.md', import.meta.url), 'utf8');
  const blocks = (language) =>
    [...page.matchAll(new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``, 'g'))].map((m) => m[1]);
  const contracts = blocks('yaml').map((yaml) => compileContract({ yaml, policies: blocks('cedar').join('\n') }));
  expect(contracts.map((contract) => contract.budgets.size)).toEqual([0, 2]);
});

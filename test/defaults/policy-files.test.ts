import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { digestOf } from '../../src/authority/in-force.js';
import { compileContract } from '../../src/contract/compile.js';
import { checkPolicies } from '../../src/gate/decide.js';
import { UNGUARDED } from '../../src/gate/destinations.js';
import { limits } from '../../src/model/limits.js';
import { applyContract } from '../../src/operations/contract.js';
import { mistakesIn } from '../contract/support.js';
import { custody } from '../support/cli.js';
import { counting } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { eitherWay } from './support.js';

const contract = `
agents:
  clerk: { tools: [read, open, move] }
tools:
  read: { effect: read, paths: [path], relativeTo: /srv/files }
  open: { effect: read, paths: path }
  move: { effect: read, paths: [from.path, path], relativeTo: 'C:\\Files' }
`;

const PERMIT = 'permit (principal, action, resource);\n';
const FORBID = `@id("secret") forbid (principal, action, resource)
when { context.arguments.path like "/srv/files/secret/*" || context.arguments.path like "c:/files/secret/*" };`;
const policies = PERMIT + FORBID;

eitherWay('a path argument', (open) => {
  it('meets the rule for its folder however it is spelled, and reaches the tool as it was sent', async () => {
    const gate = await open({ contract, policies });
    const code = counting('ran');
    const cases = [
      ['read', 'secret/./pay.txt', 'policy'],
      ['read', '/srv/files/public/../secret/pay.txt', 'policy'],
      ['read', '//srv//files/./secret/pay.txt', 'policy'],
      ['read', '../../../srv/files/secret/pay.txt', 'policy'],
      ['read', ['a.txt', './secret/pay.txt'], 'policy'],
      ['open', 'secret/pay.txt', 'policy-error'],
      ['read', 'SECRET/pay.txt', 'policy-error'],
      ['read', 'secret/../a.txt', 'ran'],
      ['open', ['/a.txt', '/b.txt'], 'ran'],
    ];
    await gate.run(async (run) => {
      for (const [tool, path, end] of cases)
        expect([
          path,
          await run
            .tool(
              tool,
              code,
            )({ path })
            .catch(({ reason }) => reason),
        ]).toEqual([path, end]);
    });
    expect(code.calls).toEqual([{ path: 'secret/../a.txt' }, { path: ['/a.txt', '/b.txt'] }]);
  });
});

describe('a path argument', () => {
  const judge = (tool, args, text = policies): any =>
    checkPolicies(compileContract({ yaml: contract, policies: text }), {
      tool,
      arguments: args,
      chain: [],
      roles: [],
      guarding: UNGUARDED,
      valueConflict: false,
    });

  it.each(
    [
      '~/pay.txt',
      '$HOME/pay.txt',
      '@secret/pay.txt',
      'file:///srv/files/secret/a',
      ' secret/a',
      '"secret/a"',
      'secret\\a',
      'a\0',
      '',
      7,
      [['a']],
    ].map((path) => [path]),
  )('is denied as %j, which names no certain file', (path) =>
    expect(judge('read', { path }).reason).toBe('policy-error'),
  );

  it.each([
    ['SECRET\\pay.txt', 'policy'],
    ['c:/FILES/public\\..\\secret\\pay.txt', 'policy'],
    ['\\files\\secret\\pay.txt', 'policy'],
    ['secret.\\pay.txt', 'policy-error'],
    ['SECRET~1\\pay.txt', 'policy-error'],
    ['\\\\?\\C:\\files\\secret\\pay.txt', 'policy-error'],
    ['c:secret\\pay.txt', 'policy-error'],
    ['..\\files\\public\\a.txt', undefined],
  ])('follows Windows where the folder has a drive: %s', (path, reason) =>
    expect(judge('move', { path }).reason).toBe(reason),
  );

  it('is normalised inside another argument, and to one Unicode form', () => {
    const only = 'permit (principal, action, resource) when { context.arguments.from.path == "c:/files/caf\u00e9" };';
    expect(judge('move', { from: { path: './cafe\u0301/' } }, only)).toMatchObject({ allowed: true });
  });

  it('takes the highest risk of its list, up to the limit', () => {
    const text = `${PERMIT}@risk("0.9") permit (principal, action, resource) when { context.arguments.path like "*.env" };`;
    const path = [...Array(limits.pathsPerCall - 1).fill('a'), '.env'];
    expect(judge('read', { path }, text)).toMatchObject({ allowed: true, risk: 0.9 });
    expect(judge('read', { path: [...path, 'a'] }, text).reason).toBe('policy-error');
  });

  it.each([
    ['forbid', 'like "*/keys/*.pem"', 'read', 'a/Keys/b.PEM', 'policy-error'],
    ['forbid', 'like "*/keys/*.pem"', 'read', 'a/Keys/b.txt', undefined],
    ['forbid', '== "/etc/passwd"', 'read', '/etc/paſswd', 'policy-error'],
    ['forbid', 'like "C:/Files/Pay/*"', 'move', 'Pay\\a.txt', 'policy-error'],
    ['@approvers("cfo") permit', 'like "*.env"', 'read', '.ENV', 'policy-error'],
    ['@risk("0.1") permit', 'like "*.pdf" || context.arguments.path like "*.PDF"', 'read', 'a.PDF', undefined],
    ['permit', 'like "*.pdf"', 'read', 'a.PDF', undefined],
  ])('escapes no restriction by its letter case: %s %s, for %s %s', (effect, test, tool, path, reason) => {
    const text = `${PERMIT}${effect} (principal, action, resource) when { context.arguments.path ${test} };`;
    expect(judge(tool, { path }, text).reason).toBe(reason);
  });

  it('cannot be doubled in another letter case', () => {
    expect(judge('read', { path: 'a.txt', PATH: 'secret/pay.txt' }).reason).toBe('policy-error');
  });

  it('must be an argument of its tool, with an absolute folder', () => {
    expect(mistakesIn(contract.replace('paths: path', 'paths: pth, arguments: [path], relativeTo: files'))).toEqual([
      expect.stringContaining('Write an absolute path'),
      expect.stringContaining('Did you mean "path"?'),
    ]);
  });
});

eitherWay('a policy file with no permit', (open) => {
  it.each([FORBID, '// To be written.'])('is not put in force (case %#)', async (text) => {
    const admin = await (await open({ contract })).as('admin');
    await expect(admin.call(applyContract, { yaml: contract, policies: text })).rejects.toThrow(
      'policies.cedar:1: has no permit',
    );
  });

  it('still governs a ledger that holds it, until it is replaced', async () => {
    const gate = await open({ contract });
    const payloads = { yaml: contract, policies: FORBID };
    await gate.local.ledger.transact((transaction) =>
      transaction.append({ kind: 'contract', basis: 'enforced', body: { digest: digestOf(payloads) }, payloads }),
    );
    const read = () => gate.run((run) => run.tool('read', () => 'ran')({ path: 'a.txt' }));
    await expect(read()).rejects.toMatchObject({ reason: 'policy' });
    await gate.local.apply(contract, { policies });
    expect(await read()).toBe('ran');
  });
});

describe('apply --check', () => {
  function check(text) {
    const cwd = scratch();
    writeFileSync(join(cwd, 'custody.yaml'), `${contract}policies: rules.cedar\n`);
    writeFileSync(join(cwd, 'rules.cedar'), text);
    return custody({ cwd }, 'apply', '--check');
  }

  it('finds a file with no permit', async () => {
    expect(await check(FORBID)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('rules.cedar:1: has no permit'),
    });
  });

  it('names a tool that no permit can match', async () => {
    const { stderr } = await check('permit (principal, action in [Action::"read", Action::"open"], resource);');
    expect(stderr.trim().split('\n')).toEqual([expect.stringContaining('No permit can match "move"')]);
  });
});

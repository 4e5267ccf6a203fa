import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { lines } from './support/cli.js';
import { scratch } from './support/scratch.js';

const checkout = fileURLToPath(new URL('..', import.meta.url));
const modules = realpathSync(join(checkout, 'node_modules'));
const INSTALL_TIMEOUT_MS = 600_000;

/** Runs programs as a user's shell would, without what `npm test` adds to the environment. */
function shellIn(cwd, more = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(CUSTODY_|npm_config_local_prefix)/.test(name));
  const env = { ...Object.fromEntries(inherited), ...more };
  return async (program, ...args) => {
    const failed = (error) => Promise.reject(new Error(`${error.message}${error.stdout}`));
    return (await promisify(execFile)(program, args, { cwd, env }).catch(failed)).stdout;
  };
}

/** Packing builds `dist` afresh, which in the checkout would pull it from under the other tests. */
function copyOfSource() {
  const copy = scratch();
  cpSync(checkout, copy, {
    recursive: true,
    filter: (path) => !['.git', 'node_modules', 'dist', 'peers'].includes(basename(path)),
  });
  return copy;
}

const SOURCES = {
  async 'npm pack'() {
    const source = copyOfSource();
    symlinkSync(modules, join(source, 'node_modules'));
    return join(source, (await shellIn(source)('npm', 'pack', '--silent')).trim());
  },
  async 'a git URL'() {
    const source = copyOfSource();
    const git = (...args) =>
      shellIn(source)('git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args);
    await git('init');
    await git('add', '.');
    await git('commit', '--no-gpg-sign', '--message', 'Everything');
    return `git+${pathToFileURL(source)}`;
  },
};

/**
 * better-sqlite3 compiles for minutes where it cannot download its addon. This offers its installer the addon that the
 * checkout already has, as a local prebuilt. So scripts stay on, and a git install really runs `prepare`.
 */
async function withCompiledAddon() {
  const [folder, addon] = [scratch(), join(modules, 'better-sqlite3')];
  const { version } = JSON.parse(readFileSync(join(addon, 'package.json'), 'utf8'));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  await shellIn(addon)('tar', '-czf', join(folder, name), 'build/Release/better_sqlite3.node');
  return { version, env: { npm_config_better_sqlite3_local_prebuilds: folder } };
}

const PROGRAM = `
import { createReadStream, existsSync } from 'node:fs';
import { type Custody, openCustody } from 'agent-custody';
import { type Verification, verifyBundle } from 'agent-custody/verify';

const custody: Custody = await openCustody({ data: '.custody' });
const options = { person: 'ann', agent: 'clerk', trigger: { content: 'Pay it' } };
const { id } = await custody.run(options, (run) => run.decide({ type: 'payment', chosen: 'pay' }));
await custody.close();

// @ts-expect-error Were the types missing, anything would pass.
() => openCustody({ data: 5 });

const bundle = (name: string) => (existsSync('bundle/' + name) ? createReadStream('bundle/' + name) : undefined);
const { ok, trust }: Verification = await verifyBundle(bundle, { key: process.argv[2] });
console.log(JSON.stringify({ id, ok, trust }));
`;

it.each(Object.keys(SOURCES))(
  'installed from %s, it imports, answers and verifies',
  { timeout: INSTALL_TIMEOUT_MS },
  async (source) => {
    const [project, addon] = [scratch(), await withCompiledAddon()];
    const run = shellIn(project, addon.env);
    const manifest = {
      type: 'module',
      allowScripts: { 'better-sqlite3': true },
      overrides: { 'better-sqlite3': addon.version },
    };
    writeFileSync(join(project, 'package.json'), JSON.stringify(manifest));
    await run('npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', await SOURCES[source]());

    const custody = (...args) => run(join(project, 'node_modules/.bin/custody'), ...args);
    const json = async (...args) => lines(await custody(...args, '--json'));
    expect((await json('import', 'node_modules/agent-custody/samples/openclaw'))[0].added).toBeGreaterThan(0);
    const [{ chain }] = await json('why', 'call_pay');
    expect(chain.map(({ kind }) => kind)).toEqual(['trigger', 'delegation', 'action']);
    const key = (await custody('key')).trim();
    await custody('export', '--out', 'bundle');
    expect(await json('verify', 'bundle', '--key', key)).toMatchObject([{ ok: true, trust: 'key' }]);

    // A strict consumer, which checks the package's declarations too, and has no types but Node's.
    mkdirSync(join(project, 'types'));
    symlinkSync(join(modules, '@types/node'), join(project, 'types/node'));
    writeFileSync(join(project, 'program.ts'), PROGRAM);
    const strict = '--strict --module nodenext --target es2022 --typeRoots types --types node program.ts';
    await run(process.execPath, join(modules, 'typescript/bin/tsc'), ...strict.split(' '));
    const [{ id, ...verification }] = lines(await run(process.execPath, 'program.js', key));
    expect(verification).toEqual({ ok: true, trust: 'key' });
    expect(await json('why', id)).toMatchObject([{ chain: [{ person: 'ann' }, { kind: 'decision', chosen: 'pay' }] }]);
  },
);

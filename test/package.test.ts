import { execFile } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { withCompiledAddon } from './support/addon.js';
import { lines } from './support/cli.js';
import { wholeProgram } from './support/commands.js';
import { corpus, slow, withCorpus } from './support/needs.js';
import { scratch } from './support/scratch.js';

const checkout = fileURLToPath(new URL('..', import.meta.url));
const modules = realpathSync(join(checkout, 'node_modules'));
const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
const FILESYSTEM = join(modules, '@modelcontextprotocol/server-filesystem/dist/index.js');
const INSTALL_TIMEOUT_MS = 600_000;

/** Runs programs as a user's shell would, without what `npm test` adds to the environment. */
function shellIn(cwd, more = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(CUSTODY_|npm_config_local_prefix)/.test(name));
  const env = { ...Object.fromEntries(inherited), CUSTODY_KEYS: join(cwd, 'own-keys'), ...more };
  return async (program, ...args) => {
    const failed = (error) => Promise.reject(new Error(`${error.message}${error.stdout}`));
    return (await promisify(execFile)(program, args, { cwd, env }).catch(failed)).stdout;
  };
}

/** Packing builds `dist` afresh, which in the checkout would pull it from under the other tests. */
function copyOfSource(folder) {
  const copy = join(folder, 'source');
  cpSync(checkout, copy, {
    recursive: true,
    filter: (path) => !['.git', 'node_modules', 'dist', 'peers'].includes(basename(path)),
  });
  return copy;
}

const SOURCES = {
  async 'a tarball'(folder) {
    const source = copyOfSource(folder);
    symlinkSync(modules, join(source, 'node_modules'));
    return join(source, (await shellIn(source)('npm', 'pack', '--silent')).trim());
  },
  async 'a git URL'(folder) {
    const source = copyOfSource(folder);
    const git = (...args) =>
      shellIn(source)('git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args);
    await git('init');
    await git('add', '.');
    await git('commit', '--no-gpg-sign', '--message', 'Everything');
    return `git+${pathToFileURL(source)}`;
  },
};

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

const CONTRACT = `
agents:
  clerk: { tools: [read_text_file] }
tools:
  read_text_file: { effect: read }
`;

/** All but the programs, which start when they are loaded, and what runs in a browser. */
const LIBRARY_MODULE = /^(?!console|examples|cli\/main).*\.js$/;

/** Prints the help of each command, in one process. */
const HELPER = `
import { runProgram } from '../node_modules/agent-custody/dist/cli/program.js';
for (const name of process.argv.slice(1)) await runProgram([name, '--help']);
`;

/** Imports each name, and prints what went wrong. */
const LOADER = `
const failures = {};
for (const name of process.argv.slice(1)) await import(name).catch((error) => (failures[name] = error.message));
console.log(JSON.stringify(failures));
`;

for (const [source, make] of Object.entries(SOURCES)) {
  slow(`the package, installed from ${source}`, () => {
    let [folder, project, bin] = ['', '', ''];

    beforeAll(async () => {
      folder = realpathSync(mkdtempSync(join(tmpdir(), 'custody-package-')));
      project = join(folder, 'project');
      bin = join(project, 'node_modules/.bin/custody');
      const addon = await withCompiledAddon(folder);
      const own = {
        type: 'module',
        allowScripts: { 'better-sqlite3': true },
        overrides: { 'better-sqlite3': addon.version },
      };
      mkdirSync(project);
      writeFileSync(join(project, 'package.json'), JSON.stringify(own));
      const flags = ['--omit=dev', '--no-audit', '--no-fund', '--prefer-offline'];
      await shellIn(project, addon.env)('npm', 'install', ...flags, await make(folder));
    }, INSTALL_TIMEOUT_MS);
    afterAll(() => rmSync(folder, { recursive: true, force: true }), INSTALL_TIMEOUT_MS);

    /** An empty folder within the project. */
    function user() {
      const cwd = mkdtempSync(join(project, 'user-'));
      const run = shellIn(cwd);
      const custody = (...args) => run(bin, ...args);
      return { cwd, run, custody, json: async (...args) => lines(await custody(...args, '--json')) };
    }

    it('gives its version, and the help of every command', async () => {
      const { custody, run } = user();
      expect((await custody('--version')).trim()).toBe(manifest.version);
      expect(await custody('--help')).toContain('Usage: custody');
      const names = (await wholeProgram()).commands.map((command) => command.name());
      expect(names).toEqual(expect.arrayContaining(['init', 'mcp']));
      const help = await run(process.execPath, '--input-type=module', '-e', HELPER, ...names);
      for (const name of names) expect(help).toContain(`Usage: custody ${name} `);
    });

    it('loads every export and module, but for an adapter whose framework is not installed', async () => {
      const exported = Object.keys(manifest.exports).filter((path) => path !== './package.json');
      // These are loaded on first use, which no command's help reaches.
      const dist = join(project, 'node_modules', manifest.name, 'dist');
      const inner = readdirSync(dist, { recursive: true }).filter((file) => LIBRARY_MODULE.test(file));
      const names = [
        ...exported.map((path) => manifest.name + path.slice(1)),
        ...inner.map((file) => pathToFileURL(join(dist, file)).href),
      ];
      const failures = JSON.parse(await user().run(process.execPath, '--input-type=module', '-e', LOADER, ...names));
      const lacksPeer = (name, message) =>
        /(ai-sdk|langchain|openai-agents|openclaw|temporal)(\/|$)/.test(name) &&
        /Cannot find package '(.+?)'/.exec(message)?.[1] in manifest.peerDependencies;
      expect(Object.entries(failures).filter(([name, message]) => !lacksPeer(name, message))).toEqual([]);
    });

    it('starts a contract', async () => {
      const { custody, json } = user();
      await custody('init');
      await custody('apply');
      expect(await json('verify')).toMatchObject([{ ok: true }]);
    });

    it('stands in front of the filesystem server', async () => {
      const { cwd, custody, json } = user();
      writeFileSync(join(cwd, 'custody.yaml'), CONTRACT);
      writeFileSync(join(cwd, 'note.txt'), 'hello');
      await custody('apply');
      await custody('person', 'add', 'ann');
      const [{ token }] = await json('grant', 'clerk', '--for', 'ann');
      const client = new Client({ name: 'test', version: '1' });
      onTestFinished(() => client.close());
      const args = ['mcp', '--', process.execPath, FILESYSTEM, cwd];
      await client.connect(
        new StdioClientTransport({ command: bin, args, cwd, env: { CUSTODY_TOKEN: token }, stderr: 'ignore' }),
      );
      const path = join(cwd, 'note.txt');
      const read = await client.callTool({ name: 'read_text_file', arguments: { path } });
      expect(read.content).toMatchObject([{ text: 'hello' }]);
      const write = await client.callTool({ name: 'write_file', arguments: { path, content: 'changed' } });
      expect([write.isError, readFileSync(path, 'utf8')]).toEqual([true, 'hello']);
      expect(await json('actions', '--tool', 'read_text_file')).toMatchObject([{ person: 'ann', outcome: 'ok' }]);
    });

    it('runs the demo', async () => {
      expect(await user().custody('demo', 'gate')).toMatch(/denied/i);
    });

    withCorpus('on what a real OpenClaw wrote', () => {
      it('imports, answers, exports and verifies', async () => {
        const { custody, json } = user();
        expect((await json('import', join(corpus, 'openclaw/sqlite-spawn')))[0].added).toBeGreaterThan(0);
        const chains = [];
        for (const { id } of await json('actions')) {
          const [{ chain }] = await json('why', id);
          chains.push(chain.map(({ kind }) => kind));
        }
        expect(chains).toContainEqual(['trigger', 'delegation', 'action']);
        await custody('export', '--out', 'bundle');
        const key = (await custody('key')).trim();
        expect(await json('verify', 'bundle', '--key', key)).toMatchObject([{ ok: true, trust: 'key' }]);
      });
    });

    it('imports its sample, answers and verifies, and serves a strict TypeScript program', async () => {
      const { cwd, run, custody, json } = user();
      expect((await json('import', '../node_modules/agent-custody/samples/openclaw'))[0].added).toBeGreaterThan(0);
      const [{ chain }] = await json('why', 'call_pay');
      expect(chain.map(({ kind }) => kind)).toEqual(['trigger', 'delegation', 'action']);
      const key = (await custody('key')).trim();
      await custody('export', '--out', 'bundle');
      expect(await json('verify', 'bundle', '--key', key)).toMatchObject([{ ok: true, trust: 'key' }]);

      // A strict consumer, which checks the package's declarations too, and has no types but Node's.
      mkdirSync(join(cwd, 'types'));
      symlinkSync(join(modules, '@types/node'), join(cwd, 'types/node'));
      writeFileSync(join(cwd, 'program.ts'), PROGRAM);
      const strict = '--strict --module nodenext --target es2022 --typeRoots types --types node program.ts';
      await run(process.execPath, join(modules, 'typescript/bin/tsc'), ...strict.split(' '));
      const [{ id, ...verification }] = lines(await run(process.execPath, 'program.js', key));
      expect(verification).toEqual({ ok: true, trust: 'key' });
      expect(await json('why', id)).toMatchObject([
        { chain: [{ person: 'ann' }, { kind: 'decision', chosen: 'pay' }] },
      ]);
    });
  });
}

it('the import rules refuse shipped code that imports what is not shipped', async () => {
  const folder = scratch();
  const files = {
    'src/cli/good.ts': "import 'node:fs'; import 'zod';",
    'src/adapters/temporal/good.ts': "import '@temporalio/activity';",
    'examples/good.ts': "import 'agent-custody'; import 'zod';",
    'src/cli/for-development.ts': "import 'vitest';",
    'src/cli/its-types.ts': "import type { Mock } from 'vitest';",
    'src/cli/late.ts': "await import('fast-check');",
    'src/cli/of-a-dependency.ts': "import 'pg-pool';",
    'src/cli/optional-peer.ts': "import '@temporalio/activity';",
    'src/cli/outside.ts': "import '../../bench/main.js';",
    'examples/for-development.ts': "import 'vitest';",
    'examples/source.ts': "import '../src/cli/good.js';",
  };
  for (const [name, text] of Object.entries({ ...files, 'bench/main.js': '' })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  for (const name of ['package.json', '.dependency-cruiser.cjs']) cpSync(join(checkout, name), join(folder, name));
  symlinkSync(modules, join(folder, 'node_modules'));
  const report = await shellIn(folder)(join(modules, '.bin/depcruise'), 'src', 'examples', '--output-type', 'json');
  const refused = JSON.parse(report).summary.violations.map(({ from, rule }) => `${from} ${rule.name}`);
  const bad = Object.keys(files).filter((name) => !name.endsWith('good.ts'));
  expect(refused.sort()).toEqual(bad.map((name) => `${name} imports-only-what-is-shipped`).sort());
});

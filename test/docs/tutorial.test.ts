// The tutorial, typed into one shell as a reader would, in each language.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { main } from '../support/cli.js';
import { needing, slow } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { block, blocks, root } from './manual.js';

const PAGE = 'docs/tutorial.md';
const venv = join(root, 'test/peers/python/.venv/bin');
const patiently = { timeout: 60_000, interval: 50 };

/** A folder as the first step leaves it. `test/package.test.ts` tries the installation itself. */
function installed() {
  const cwd = scratch();
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  symlinkSync(root, join(cwd, 'node_modules/agent-custody'));
  symlinkSync(join(root, 'node_modules/.bin/tsx'), join(cwd, 'node_modules/.bin/tsx'));
  writeFileSync(join(cwd, 'node_modules/.bin/custody'), `#!/bin/sh\nexec node '${main}' "$@"\n`, { mode: 0o755 });
  return cwd;
}

function terminal(cwd) {
  const env = { HOME: scratch(), PATH: `${venv}:${process.env.PATH}`, PYTHONPATH: join(root, 'python/src') };
  const shell = spawn('bash', { cwd, env, detached: true });
  onTestFinished(() => void process.kill(-shell.pid));
  let screen = '';
  shell.stdout.on('data', (text) => (screen += text));
  const shown = (pattern, from = 0) => vi.waitUntil(() => pattern.exec(screen.slice(from)), patiently);
  /** Gives what the commands printed, and the status of each. */
  async function type(script) {
    const from = screen.length;
    const commands = script.trim().split('\n');
    const reported = commands.map((command) => `${command}\necho "[status $?]"\n`);
    shell.stdin.write(`exec 2>&1\n${reported.join('')}echo [done]\n`);
    const [text] = await shown(/^.*\[done\]/s, from);
    return { text, statuses: [...text.matchAll(/\[status (\d+)\]/g)].map(([, status]) => Number(status)) };
  }
  return { type, shown };
}

async function follow(language, file, command) {
  const cwd = installed();
  const { type, shown } = terminal(cwd);
  const scripts = blocks(PAGE, 'sh');
  const next = async (edit = (script) => script) => {
    const { text, statuses } = await type(edit(scripts.shift()));
    expect(statuses.filter(Boolean), text).toEqual([]);
    return text;
  };

  await next((script) => script.replaceAll(/^npm .*\n/gm, ''));
  expect(await next()).toContain(block(PAGE, 'text', 'read_mail'));
  await next();
  writeFileSync(join(cwd, 'custody.yaml'), block(PAGE, 'yaml', 'agents'));
  appendFileSync(join(cwd, 'policies.cedar'), block(PAGE, 'cedar', 'over-1000'));
  const backtest = await next();
  expect(backtest).toMatch(/7 allowed, 2 held, 0 denied/);
  expect(backtest).not.toContain('Too few people');

  writeFileSync(join(cwd, file), block(PAGE, language, 'INV-104'));
  const [serve, ...rest] = scripts[0].split('\n');
  await type(serve.replace('4318', '0'));
  const [, port] = await shown(/127\.0\.0\.1:(\d+)/);
  await next(() => rest.join('\n').replace('4318', port).replace('tsx crew.mts', command));

  await next();
  const [, large] = await shown(/Held: (\w+)\n/);
  expect(await next((script) => script.replace('ID', large))).toContain('Payments over 1,000 need a controller.');
  await shown(/^Paid\.$/m);

  await next();
  const [, fraud] = await shown(new RegExp(`Held: (?!${large})(\\w+)\\n`));
  const incident = await next((script) => script.replaceAll('ID', fraud));
  expect(incident).toMatch(/^Cause +what read_mail returned to clerk/m);
  expect(incident).toContain('held (untrusted-destination)');
  expect(incident).not.toContain('allow-granted-tools');
  await shown(/^Not paid: rejected$/m);

  await next();
  const forged = await type(scripts.shift());
  expect([forged.statuses, forged.text]).toEqual([[0, 1], expect.stringMatching(/entry \d+/i)]);
  expect(scripts).toEqual([]);
}

slow('the tutorial in TypeScript', () => {
  it('goes from traces to a bundle', () => follow('ts', 'crew.mts', 'tsx crew.mts'), 180_000);
});

needing(existsSync(venv), 'the Python environment (sh test/peers/python/install)')('the tutorial in Python', () => {
  it('goes from traces to a bundle', () => follow('python', 'crew.py', 'python crew.py'), 180_000);
});

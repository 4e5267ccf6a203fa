// npm run simulate:broken [-- WORDS...]
//
// Breaks a throwaway copy of the built product in each way in turn, and fails unless the simulator catches them all.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MUTATIONS } from './mutations.js';
import { modulesIn, rewrite } from './rewrite.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const MOST_SEEDS = 2000;

const words = process.argv.slice(2);
const chosen = MUTATIONS.filter(
  ({ guarantee, name }) => words.length === 0 || words.some((word) => `${guarantee}: ${name}`.includes(word)),
);
if (chosen.length === 0) {
  console.error(`No guarantee or mutation has "${words.join('" or "')}" in its name.`);
  process.exit(2);
}

const modules = modulesIn(join(ROOT, 'dist'));
// All are looked at, whichever are to run.
const changes = new Map(MUTATIONS.map((mutation) => [mutation, rewrite(modules, mutation)]));
const stale = MUTATIONS.filter((mutation) => changes.get(mutation).length === 0);
for (const { name, find } of stale) {
  console.error(`"${name}" no longer applies: nothing matches \`${find}\`. Update test/simulator/mutations.js.`);
}
if (stale.length > 0) process.exit(1);

const copy = mkdtempSync(join(tmpdir(), 'custody-broken-'));
try {
  for (const part of ['package.json', 'dist', 'test/simulator'])
    cpSync(join(ROOT, part), join(copy, part), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'), 'junction');
  let seeds = 1;
  for (const mutation of chosen) {
    const { guarantee, name } = mutation;
    const changed = changes.get(mutation);
    console.log(`${guarantee}: ${name} (${changed.map(([file]) => file).join(', ')})`);
    for (const [file, text] of changed) writeFileSync(join(copy, 'dist', file), text);
    // Only the check of that very guarantee counts.
    const caught = failures('--seeds', MOST_SEEDS, '--until', guarantee).find((each) => each.guarantee === guarantee);
    for (const [file] of changed) writeFileSync(join(copy, 'dist', file), modules.get(file));
    console.log(caught ? `  caught by seed ${caught.seed}. ${caught.finding}` : `  NOT CAUGHT in ${MOST_SEEDS} seeds.`);
    if (caught) seeds = Math.max(seeds, caught.seed);
    else process.exitCode = 1;
  }
  const [unearned] = failures('--seeds', seeds);
  if (unearned) throw new Error(`Seed ${unearned.seed} fails with nothing broken, so this shows nothing.`);
  console.log(`With nothing broken, seeds 1 to ${seeds} pass.`);
} finally {
  rmSync(copy, { recursive: true });
}

function failures(...options) {
  const args = [join(copy, 'test/simulator/main.js'), '--json', '--jobs', 1, ...options];
  const { stdout, stderr } = spawnSync(process.execPath, args, {
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const summary = JSON.parse(stdout || '{}');
  if (!summary.seeds) throw new Error(`The simulator did not run.\n${stderr}`);
  return summary.failures;
}

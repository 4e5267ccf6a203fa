// npm run simulate:broken [-- WORDS...]
//
// Breaks a throwaway copy of the built product in each way in turn, and fails unless the simulator catches them all.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MUTATIONS } from './mutations.js';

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

const original = ({ file }) => readFileSync(join(ROOT, 'dist', file), 'utf8');
// All are looked at, whichever are to run.
const stale = MUTATIONS.filter((mutation) => original(mutation).split(mutation.text).length !== 2);
for (const { name, file, text } of stale) {
  console.error(
    `"${name}" no longer applies: dist/${file} must have \`${text}\` once. Update test/simulator/mutations.js.`,
  );
}
if (stale.length > 0) process.exit(1);

const copy = mkdtempSync(join(tmpdir(), 'custody-broken-'));
try {
  for (const part of ['package.json', 'dist', 'test/simulator'])
    cpSync(join(ROOT, part), join(copy, part), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'), 'junction');
  for (const mutation of chosen) {
    const path = join(copy, 'dist', mutation.file);
    writeFileSync(path, original(mutation).split(mutation.text).join(mutation.replacement));
    const caught = firstFinding(mutation);
    writeFileSync(path, original(mutation));
    console.log(`${mutation.guarantee}: ${mutation.name}`);
    console.log(caught ? `  caught by seed ${caught.seed}. ${caught.finding}` : `  NOT CAUGHT in ${MOST_SEEDS} seeds.`);
    if (!caught) process.exitCode = 1;
  }
} finally {
  rmSync(copy, { recursive: true });
}

/** Only the check of that very guarantee counts. */
function firstFinding({ guarantee, name }) {
  const { stdout, stderr } = spawnSync(
    process.execPath,
    [join(copy, 'test/simulator/main.js'), '--json', '--seeds', MOST_SEEDS, '--until', guarantee],
    { encoding: 'utf8', maxBuffer: Number.POSITIVE_INFINITY },
  );
  if (stdout === '') throw new Error(`The simulator did not run with "${name}".\n${stderr}`);
  return JSON.parse(stdout).failures.find((failure) => failure.guarantee === guarantee);
}

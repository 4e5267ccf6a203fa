// npm run simulate:broken [-- WORDS...]: breaks the product in each way in turn, and fails unless the simulator catches all.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { MUTATIONS, mutated } from './mutations.js';

const MAIN = fileURLToPath(new URL('main.js', import.meta.url));
const LOADER = new URL('mutant-loader.js', import.meta.url).href;
const MOST_SEEDS = 3000;

// All are tried first, whichever are to run.
for (const mutation of MUTATIONS) mutated(readFileSync(mutation.url, 'utf8'), mutation);

const words = process.argv.slice(2);
const chosen = MUTATIONS.filter(
  ({ guarantee, name }) => words.length === 0 || words.some((word) => `${guarantee}: ${name}`.includes(word)),
);
if (chosen.length === 0) {
  console.error(`No guarantee or mutation has "${words.join('" or "')}" in its name.`);
  process.exit(2);
}

for (const mutation of chosen) {
  const caught = firstFinding(mutation);
  console.log(`${mutation.guarantee}: ${mutation.name}`);
  console.log(caught ? `  caught by seed ${caught.seed}. ${caught.finding}` : `  NOT CAUGHT in ${MOST_SEEDS} seeds.`);
  if (!caught) process.exitCode = 1;
}

/** Only the check of that very guarantee counts. */
function firstFinding({ guarantee, name }) {
  const register = `import { register } from 'node:module'; register(${JSON.stringify(LOADER)}, { data: ${JSON.stringify(name)} });`;
  const options = ['--json', '--seeds', MOST_SEEDS, '--until', guarantee];
  const { stdout, stderr } = spawnSync(
    process.execPath,
    ['--import', `data:text/javascript,${encodeURIComponent(register)}`, MAIN, ...options],
    { encoding: 'utf8', maxBuffer: Number.POSITIVE_INFINITY },
  );
  if (stdout === '') throw new Error(`The simulator did not run with "${name}".\n${stderr}`);
  return JSON.parse(stdout).failures.find((failure) => failure.guarantee === guarantee);
}

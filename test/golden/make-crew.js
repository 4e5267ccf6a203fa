// Makes the golden store of a governed crew: `npm run build && node test/golden/make-crew.js`.
// It holds what the demos record, an erasure, a hold, a rotated key and a cosignature, and the answers that it gave.
// Once a format is released, never make its folder again. The keys in it are for these tests alone.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));
const [main, folder] = [at('../../dist/cli/main.js'), at('format-1-crew')];
const run = (...args) => execFileSync(process.execPath, [main, ...args], { cwd: folder, env: {}, encoding: 'utf8' });
const custody = (...args) => run('--data', 'data', ...args);
const json = (...args) => JSON.parse(`[${custody('--json', ...args).trim().replaceAll('\n', ',')}]`);
const keep = (name, content) => writeFileSync(join(folder, name), content);

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
custody('demo');
keep('key.txt', custody('key'));
keep('kept.txt', custody('checkpoint'));

const runs = json('runs');
custody('retention', 'set', 'everything', '--maximum', '100y');
custody('hold', 'place', '--run', runs.at(-1).id, '--reason', 'An inquiry');
custody('erase', '--run', runs[0].id, '--yes');
custody('erase', '--run', runs.at(-1).id, '--yes');
custody('key', '--rotate');

const blamed = json('plans').find(({ run }) => json('blame', run)[0].causes.length > 0);
const firstOfEachTool = new Map(json('actions').toReversed().map(({ tool, id }) => [tool, id]));
const questions = [
  ['runs'],
  ['findings'],
  ['erasures'],
  ['hold', 'list'],
  ['retention', 'list'],
  ['person', 'list'],
  ['blame', blamed.run],
  ['why', ...firstOfEachTool.values()],
];
keep('answers.jsonl', questions.map((args) => `${JSON.stringify({ args, answer: json(...args) })}\n`).join(''));

run('--data', 'witness', 'witness', 'add', 'key.txt', '--name', 'witness.example.com');
const key = run('--data', 'witness', 'witness', 'key').trim();
const witness = spawn(process.execPath, [main, '--data', 'witness', '--json', 'witness', '--port', '0'], { cwd: folder });
const { url } = JSON.parse(await once(witness.stdout, 'data'));
try {
  run('--data', 'witness', 'witness', 'add', custody('key', '--current').trim());
  custody('checkpoint', '--witness', `${key} ${url}`);
} finally {
  witness.kill();
  await once(witness, 'close');
}
keep('witness.txt', `${key}\n`);

const store = join(folder, 'data', 'custody.sqlite');
keep('custody.sqlite.gz', gzipSync(readFileSync(store), { level: 9 }));
for (const path of [store, join(folder, 'witness')]) rmSync(path, { recursive: true });

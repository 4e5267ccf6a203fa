// CI runs this on Node 20 and on Node 24.
import { execFile } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { scratch } from '../support/scratch.js';

const node = (program) => promisify(execFile)(process.execPath, ['--input-type=module', '-e', program]);

it('survives the collection of statements, with the addon that suits this Node', async () => {
  const { stdout } = await node(`
    import { setImmediate } from 'node:timers/promises';
    import { Sqlite } from '${pathToFileURL('dist/sqlite/addon.js')}';
    const database = new Sqlite(':memory:');
    for (let turn = 0; turn < 150; turn++) {
      Array.from({ length: 300 }, (_, at) => Array(200).fill(database.prepare('SELECT ' + at).pluck().get()));
      await setImmediate();
    }
    console.log(process.report.getReport().sharedObjects.filter((path) => path.endsWith('.node')).join());`);
  expect(stdout.match(/better-sqlite3[-\d]*/g)).toEqual([
    Number(process.versions.napi) < 10 ? 'better-sqlite3' : 'better-sqlite3-13',
  ]);
});

it.each([
  [9, 'better-sqlite3'],
  [10, 'better-sqlite3-13'],
])('names the package that Node-API %d needs, if it is missing', async (napi, name) => {
  const folder = scratch();
  for (const file of ['sqlite/addon.js', 'model/errors.js']) cpSync(join('dist', file), join(folder, file));
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  const { stdout } = await node(`
    Object.defineProperty(process.versions, 'napi', { value: '${napi}' });
    await import('${pathToFileURL(join(folder, 'sqlite/addon.js'))}').catch(({ message }) => console.log(message));`);
  expect(stdout).toContain(`needs the package ${name} on Node`);
});

import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';

const loadsZod = (command: string): boolean => {
  // Each copy of zod puts its registry on the global object as it loads.
  const script = `await import('./dist/cli/program.js'); await import('./dist/cli/commands/${command}.js');
    console.log('__zod_globalRegistry' in globalThis);`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' }));
};

it('the quick questions start without zod, which takes longer to load than they do to answer', () => {
  expect(['why', 'runs', 'status'].map(loadsZod)).toEqual([false, false, true]);
});

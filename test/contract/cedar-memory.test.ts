import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

const PROGRAM = `
import { compileContract } from '${new URL('../../dist/contract/compile.js', import.meta.url)}';
try {
  compileContract({ yaml: 'agents:\\ntools:', policies: 'permit (principal, action, resource);' });
} catch ({ code, message }) {
  console.log(code, message);
}`;

it.each([
  ['cannot start for lack of memory', '--wasm-max-mem-pages=8', /Out of memory.*short of memory/],
  ['runs out of memory at work', '--wasm-max-mem-pages=32', /unreachable.*short of memory/],
  ['has no WebAssembly', '--jitless', /WebAssembly turned on/],
])('Cedar that %s does not blame the policy', async (_, flag, words) => {
  const { stdout } = await promisify(execFile)(process.execPath, [flag, '--input-type=module', '-e', PROGRAM]);
  expect(stdout).toMatch(/^unavailable The policy engine/);
  expect(stdout).toMatch(words);
});

// Other people's agents run where they can reach nothing but the test's own servers.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { needing } from './needs.js';

const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
const fileOf = (peer, file) => fileURLToPath(new URL(`../peers/${peer}/${file}`, import.meta.url));

/** The arguments of `unshare` for a network with only loopback, and for processes that all end when it does. */
function isolated(...command) {
  const user = process.getuid?.() === 0 ? [] : ['--map-root-user'];
  const namespaces = [...user, '--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  return [...namespaces, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command];
}

/** `describe`, for tests that play a peer's scenario. */
export function withPeerIsolated(peer, programs) {
  return existsSync(fileOf(peer, 'node_modules/.installed'))
    ? needing(spawnSync('unshare', isolated('true'), { env }).status === 0, 'leave to make namespaces with `unshare`')
    : needing(false, `${programs}, which test/peers/${peer}/install installs`);
}

/** Runs the peer's `scenario.js` in `cwd`, and gives the JSON that it prints. */
export async function playIsolated(peer, cwd, ...args) {
  const child = spawn('unshare', isolated(process.execPath, fileOf(peer, 'scenario.js'), ...args), { cwd, env });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await closed;
  });
  const [printed, log, [status]] = await Promise.all([text(child.stdout), text(child.stderr), closed]);
  if (status !== 0) throw new Error(`The scenario exited with ${status}:\n${log.slice(-20_000)}`);
  return JSON.parse(printed);
}

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const CUSTODY = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

const PEAK_MEMORY = new URL('peak-memory.js', import.meta.url).href;

export async function elapsedMs(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export async function perSecond(count, work) {
  return (1000 * count) / (await elapsedMs(work));
}

/** The median of each side's figures. The sides take turns, so that a noisy moment falls on both. */
export async function sideBySide(rounds, ours, baseline) {
  const figures = { ours: [], baseline: [] };
  for (let round = 0; round < rounds; round++) {
    figures.ours.push(await ours(round));
    figures.baseline.push(await baseline(round));
  }
  const median = (values) => values.sort((a, b) => a - b)[Math.floor(values.length / 2)];
  return { ours: median(figures.ours), baseline: median(figures.baseline) };
}

/** Runs Node to a successful end, and gives its output. The environment is empty: NODE_EXTRA_CA_CERTS slows a start. */
export function node(...args) {
  return execFileSync(process.execPath, args, { env: {}, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
}

/** The time and peak memory of one `custody` command, as a whole process. */
export function measuredCommand(...args) {
  const started = performance.now();
  const output = node('--import', PEAK_MEMORY, CUSTODY, ...args, '--json');
  const ms = performance.now() - started;
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(output.trim().split('\n').at(-1));
  return { ms, cpuMs: (userCPUTime + systemCPUTime) / 1000, peakMb: (maxRSS * 1024) / 1e6 };
}

/** Starts a server that prints `{url}` when it is ready. */
export async function serving(...args) {
  const child = spawn(process.execPath, args, { env: {}, stdio: ['ignore', 'pipe', 'inherit'] });
  const kill = () => child.kill();
  process.once('exit', kill);
  child.once('exit', () => process.off('exit', kill));
  const { url } = JSON.parse(await once(child.stdout, 'data'));
  return { url, stop: () => child.kill() && once(child, 'close') };
}

import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { runHere } from './in-process.js';
import type { Location } from './stores.js';

export const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

type Place = Partial<Location> & { cwd?: string; env?: Record<string, string>; input?: string; main?: string };

const home = process.cwd();

function surroundings({ data, database, cwd = home, env }: Place) {
  const keys = data === undefined ? `${cwd}/own-keys` : `${data}-keys`;
  return {
    cwd,
    env: { PATH: process.env.PATH, CUSTODY_KEYS: keys, CUSTODY_DATA: data, CUSTODY_DATABASE: database, ...env },
  };
}

/** Starts the built `custody` command as a process, which is killed when the test ends. */
export function start(place: Place, ...args: string[]) {
  const child = spawn(process.execPath, [place.main ?? main, ...args], surroundings(place));
  const seen = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (seen.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (seen.stderr += text));
  const ended = new Promise<number | null>((resolve) => child.on('close', resolve));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  return { child, seen, ended };
}

/** These read standard input, load the user's code, or end the process themselves. */
const OWN_PROCESS = ['mcp', 'serve', 'commit', 'backtest', 'demo', 'drill', '--module', '-'];

/** Node reads some variables only as it starts, such as TZ and NODE_OPTIONS. These are read by Custody. */
const OWN_VARIABLE = /^(CUSTODY_|AWS_|USER$)/;

let isBusy = false;

/**
 * Runs the built `custody` to its end, inside the test's process where that makes no difference. A process has one
 * working folder and one environment, so a command that overlaps another gets its own.
 */
export async function custody(place: Place, ...args: string[]) {
  const needsProcess =
    place.input !== undefined ||
    args.some((arg) => OWN_PROCESS.includes(arg)) ||
    Object.keys(place.env ?? {}).some((name) => !OWN_VARIABLE.test(name));
  if (isBusy || needsProcess) return spawned(place, ...args);
  isBusy = true;
  try {
    return await runHere(args, surroundings(place));
  } finally {
    isBusy = false;
  }
}

/** Runs `custody` to its end, always as a process. */
export async function spawned(place: Place, ...args: string[]) {
  const { child, seen, ended } = start(place, ...args);
  child.stdin.end(place.input);
  return { status: await ended, ...seen };
}

/** The objects that a command prints with `--json`. It must succeed. */
export async function json(place: Place, ...args: string[]) {
  const { status, stdout, stderr } = await custody(place, ...args, '--json');
  if (status !== 0) throw new Error(`custody ${args.join(' ')} exited with ${status}: ${stderr}${stdout}`);
  return lines(stdout);
}

export function lines(text: string) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

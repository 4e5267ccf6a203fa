import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import type { Location } from './stores.js';

export const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

type Place = Partial<Location> & { cwd?: string; env?: Record<string, string>; input?: string };

/** Starts the built `custody` command. It is killed when the test ends. */
export function start({ data, database, cwd, env }: Place, ...args: string[]) {
  const child = spawn(process.execPath, [main, ...args], {
    cwd,
    env: { PATH: process.env.PATH, CUSTODY_DATA: data, CUSTODY_DATABASE: database, ...env },
  });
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

/** Runs `custody` to its end. */
export async function custody(place: Place, ...args: string[]) {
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

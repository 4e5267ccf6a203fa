// Shares a range of seeds among processes. Each has its own clock and randomness, so they cannot be threads of this one.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const JOB = new URL('job.js', import.meta.url);
/** A story's objects die with it, so a young generation that holds several stories has little to copy. */
const NODE_OPTIONS = ['--max-semi-space-size=64', '--min-semi-space-size=64', '--single-threaded-gc'];

/** Yields each seed's result in the order of the seeds, until the range is done or `stopping` is aborted. */
export async function* inOrder({ from, seeds, jobs, task, stopping }) {
  // A simulated crash loses no page, so a real sync would only take time.
  const folder = mkdtempSync(join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'custody-simulated-'));
  const end = from + seeds;
  const results = new Map();
  const children = new Set();
  let next = from;
  let wake = () => {};
  stopping.signal.addEventListener('abort', () => wake());

  function startJob() {
    const child = fork(JOB, [JSON.stringify({ ...task, folder })], {
      execArgv: [...process.execArgv, ...NODE_OPTIONS],
    });
    let seed;
    children.add(child);
    child.on('message', (result) => {
      if (seed !== undefined) results.set(seed, result);
      seed = next < end ? next++ : undefined;
      // A job that has just died is dealt with below.
      if (seed !== undefined) child.send(seed, () => {});
      else if (child.connected) child.disconnect();
      wake();
    });
    child.once('exit', (code, signal) => {
      children.delete(child);
      if (code === 0 || next === Number.POSITIVE_INFINITY) return;
      // Ctrl-C reaches the jobs too, and a job that dies before its first seed has said why.
      if (signal === 'SIGINT' || signal === 'SIGTERM' || seed === undefined) return stopping.abort();
      const finding = `The process died with ${signal ?? `code ${code}`}.`;
      results.set(seed, { seed, findings: [{ guarantee: 'no surprise', finding }] });
      if (children.size === 0) stopping.abort();
      wake();
    });
  }

  try {
    for (let job = 0; job < jobs; job++) startJob();
    for (let seed = from; seed < end; seed++) {
      while (!results.has(seed) && !stopping.signal.aborted) await new Promise((resolve) => (wake = resolve));
      if (!results.has(seed)) return;
      yield results.get(seed);
      results.delete(seed);
    }
  } finally {
    // A job that has been given its last seed ends by itself.
    if (results.size > 0 || next < end || stopping.signal.aborted) for (const child of children) child.kill();
    next = Number.POSITIVE_INFINITY;
    await Promise.all([...children].map((child) => once(child, 'exit')));
    rmSync(folder, { recursive: true });
  }
}

import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, inject, it } from 'vitest';

/** `describe`, for the slow suite. `npm test` leaves these out, and `npm run test:slow` runs only these. */
export function slow(name: string, body: () => void) {
  if (inject('suite') !== 'quick') describe(name, { tags: ['slow'] }, body);
}

/**
 * `describe`, for tests that need something that `npm ci` does not install, which puts them in the slow suite.
 * Without it they are skipped with the reason; under `.ci/run`, which provides everything, they fail.
 */
export function needing(present: boolean, reason: string) {
  const lacking = () =>
    it(`needs ${reason}`, (context) => {
      if (process.env.CUSTODY_TEST_EVERYTHING) throw new Error(`This run must not skip tests, and lacks ${reason}.`);
      context.skip(`needs ${reason}`);
    });
  return (name: string, body: () => void) => slow(name, present ? body : lacking);
}

export const corpus = fileURLToPath(new URL('../../../shared/corpus', import.meta.url));

export const withCorpus = needing(existsSync(corpus), 'the public test corpus in ../shared/corpus');

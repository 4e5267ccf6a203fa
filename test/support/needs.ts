import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, it } from 'vitest';

/**
 * `describe`, for tests that need something that a user's machine may lack.
 * Without it they are skipped with the reason; under `.ci/run`, which provides everything, they fail.
 */
export function needing(present: boolean, reason: string) {
  return (name: string, body: () => void) => {
    if (present) return describe(name, body);
    return describe(name, () =>
      it(`needs ${reason}`, (context) => {
        if (process.env.CUSTODY_TEST_EVERYTHING) throw new Error(`This run must not skip tests, and lacks ${reason}.`);
        context.skip(`needs ${reason}`);
      }),
    );
  };
}

export const corpus = fileURLToPath(new URL('../../../shared/corpus', import.meta.url));

export const withCorpus = needing(existsSync(corpus), 'the public test corpus in ../shared/corpus');

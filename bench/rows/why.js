import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { why } from '../../dist/investigate/why.js';
import { openLedger } from '../../dist/operations/open-ledger.js';
import { listActions } from '../../dist/steps/list.js';
import { largeLedger, smallLedger } from '../support/ledgers.js';
import { elapsedMs, sideBySide } from '../support/timing.js';
import { deepestCallOf, PEOPLE, personOf } from '../support/workload.js';

const PAGE = 50;
const ACTIONS_PER_TRACE = 4;

export async function* measure(bench) {
  const sizes = [largeLedger(bench), smallLedger(bench)];
  const [large, small] = await Promise.all(
    sizes.map(async (made) => ({ ...made, ...(await openLedger(made, 'read')) })),
  );
  // On the quick scale, a person of the smaller ledger has less than a page.
  const limit = Math.min(PAGE, Math.floor(small.traces / PEOPLE) * ACTIONS_PER_TRACE);

  const questions = {
    async chain({ ledger, traces }) {
      assert.equal((await why(ledger, deepestCallOf(randomInt(traces)))).chain.length, 3);
    },
    async "person's page"({ ledger, traces }) {
      let count = 0;
      for await (const _ of listActions(ledger, { person: personOf(randomInt(traces)), order: 'newest', limit }))
        count++;
      assert.equal(count, limit);
    },
  };
  for (const [variant, ask] of Object.entries(questions)) {
    const times = await sideBySide(
      301,
      () => elapsedMs(() => ask(large)),
      () => elapsedMs(() => ask(small)),
    );
    yield { variant, ...times, unit: 'ms', atMost: 1.5, cap: { value: times.ours, below: 10, unit: 'ms' } };
  }
  await Promise.all([large.close(), small.close()]);
}

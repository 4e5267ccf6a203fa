import { expect, it } from 'vitest';
import { governed } from '../support/governed.js';
import { slow } from '../support/needs.js';
import { freshSqlite } from '../support/stores.js';
import { CREW_CONTRACT, FAULTS, randomRun } from './crew.js';

const RUNS = 1000;
const AT_ONCE = 100;
const FIRST_SEED = Number(process.env.SEED ?? 1);

const KIND_OF = {
  'works from an old copy': 'split-brain',
  'writes over a newer version': 'stale-write',
  'forgets a constraint': 'constraint-dropped',
  'hands off without tags': 'coverage-gap',
  'misses a correction': 'stale-context',
  'writes for no reason': 'unrecorded-mutation',
  'edits the store directly': 'unrecorded-mutation',
  'ignores a claim': 'claim-violated',
  'retries a call that had worked': 'duplicate-effect',
  'retries an increment that had worked': 'duplicate-effect',
  'uses another model': 'unpinned-model',
};

async function play(faultOf: (seed: number) => string | undefined) {
  const { custody, warnings } = await governed(await freshSqlite(), { contract: CREW_CONTRACT });
  const played: any[] = [];
  let next = FIRST_SEED;
  const worker = async () => {
    for (let seed = next++; seed < FIRST_SEED + RUNS; seed = next++) {
      played.push({ seed, fault: faultOf(seed), ...(await randomRun(custody, seed, faultOf(seed))) });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  const findings = await custody.findings();
  expect(warnings).toEqual([]);
  expect(played).toHaveLength(RUNS);
  return played.map((each) => ({ ...each, found: findings.filter(({ run }) => run === each.run) }));
}

slow('the detectors, on random runs', () => {
  it('finds nothing in 1,000 healthy runs', { timeout: 300_000 }, async () => {
    const played = await play(() => undefined);
    expect(played.filter(({ found }) => found.length > 0).slice(0, 3)).toEqual([]);
  });

  it('finds the one fault in each of 1,000 runs, and names who and what', { timeout: 300_000 }, async () => {
    const faults = Object.keys(FAULTS);
    for (const { seed, fault, truth, found } of await play((seed) => faults[seed % faults.length])) {
      const { agents, ...detail } = truth;
      expect(found, `seed ${seed}: ${fault}`).toMatchObject([{ kind: KIND_OF[fault], agents, detail }]);
    }
  });
});

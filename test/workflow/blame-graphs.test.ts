import { expect, it } from 'vitest';
import { z } from 'zod';
import { Random } from '../../examples/month-end-close/trial/random.js';
import { blame, runWorkflow } from '../../src/index.js';
import { shapleyShares } from '../../src/investigate/blame/shapley.js';
import { governed } from '../support/governed.js';
import { slow } from '../support/needs.js';
import { freshSqlite } from '../support/stores.js';

const TOLERANCE = 1_000_000;
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const CONTRACT = `agents: {${['lead', ...NAMES].map((name) => `${name}: { tools: [] }`)}}\ntools: {}`;

/** Each fault's effect on the outcome, in tolerances. */
const EFFECTS = { clean: [], single: [1.5], joint: [0.6, 0.6], 'each suffices': [1.5, 1.5] };

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** Every step feeds the last. With `sums` a step adds its inputs up, and otherwise it lists them beside its own part. */
function drawGraph(random: Random, sums: boolean) {
  const names = NAMES.slice(0, random.between(3, 6));
  const feeders = Object.fromEntries(
    names.map((name, at) => [name, random.some(names.slice(0, at), random.between(0, 2))]),
  );
  for (const [at, name] of names.slice(0, -1).entries()) {
    if (!Object.values(feeders).flat().includes(name)) feeders[random.one(names.slice(at + 1))].push(name);
  }
  const own = Object.fromEntries(names.map((name) => [name, random.between(1000, 9000)]));
  const stepOf =
    (name, slip: any = () => 0) =>
    (input) => {
      const given: any[] = Object.values(input);
      const part = own[name] + slip(input);
      if (sums) return { by: name, parts: { sum: part + total(given.map(({ parts }) => parts.sum)) } };
      return { by: name, parts: Object.assign({}, ...given.map(({ parts }) => parts), { [name]: part }) };
    };
  const outputsOf = (code) => {
    const outputs = {};
    for (const name of names)
      outputs[name] = code[name](Object.fromEntries(feeders[name].map((from) => [from, outputs[from]])));
    return outputs;
  };
  const trusted = Object.fromEntries(names.map((name) => [name, stepOf(name)]));
  const amountIn = (output) => total(Object.values(output.parts));
  const errorOf = (code) => amountIn(outputsOf(code)[names.at(-1)]) - amountIn(outputsOf(trusted)[names.at(-1)]);
  const right = outputsOf(trusted);
  return {
    ...{ names, feeders, trusted, errorOf },
    outcome: (output) => Math.abs(amountIn(output) - amountIn(right[names.at(-1)])) <= TOLERANCE,
    /** A latent fault shows only when the step's input is right. */
    faulty(name, effect, isLatent = false) {
      const slip = Math.round((effect * TOLERANCE) / errorOf({ ...trusted, [name]: stepOf(name, () => 1) }));
      const isRight = (input) => feeders[name].every((from) => amountIn(input[from]) === amountIn(right[from]));
      return stepOf(name, (input) => (isLatent && !isRight(input) ? 0 : slip));
    },
  };
}

function recordWithLibrary(custody, { names, feeders }, code) {
  return custody.run({ person: 'alice', agent: 'lead', trigger: { content: 'go' } }, async (lead) => {
    const outputs = {};
    for (const agent of names) {
      const task = Object.fromEntries(feeders[agent].map((from) => [from, outputs[from]]));
      outputs[agent] = code[agent](task);
      await lead.delegate({ agent, task }, (child) => child.reply(outputs[agent]));
    }
    return lead.id;
  });
}

async function recordWithPlan(custody, { names, feeders }, code) {
  const worker = (agent) => [agent, { agent, version: '1', input: z.any(), output: z.any(), run: code[agent] }];
  const steps = names.map((id) => ({
    id,
    worker: id,
    input: Object.fromEntries(feeders[id].map((from) => [from, from])),
  }));
  const workflow = { name: 'graph', workers: Object.fromEntries(names.map(worker)), planner: { steps } };
  return (await runWorkflow(custody, workflow, { person: 'alice', agent: 'lead', trigger: { content: 'go' } })).run;
}

/** The slow twin: it runs the graph for every set of steps, and walks every order of them. */
function bruteForce({ names, trusted, errorOf }, code) {
  const subsets = Array.from({ length: 2 ** names.length }, (_, bits) => names.filter((_, at) => bits & (1 << at)));
  const corrected = (set) => ({ ...code, ...Object.fromEntries(set.map((name) => [name, trusted[name]])) });
  const mending = subsets.filter((set) => Math.abs(errorOf(corrected(set))) <= TOLERANCE);
  const isWithin = (inner, outer) => inner.every((name) => outer.includes(name));
  const sets = mending.filter((set) => !mending.some((other) => other !== set && isWithin(other, set)));
  if (sets[0].length === 0) return { sets: [], shares: {} };
  const ordersOf = (left) =>
    left.length === 0
      ? [[]]
      : left.flatMap((name) => ordersOf(left.filter((other) => other !== name)).map((rest) => [name, ...rest]));
  const orders = ordersOf(names);
  const shares = {};
  for (const order of orders) {
    const pivot = order.find((_, at) => sets.some((set) => isWithin(set, order.slice(0, at + 1))));
    shares[pivot] = (shares[pivot] ?? 0) + 1 / orders.length;
  }
  return { sets, shares };
}

function expectAgreement(found, twin, seed) {
  const spelt = (sets) => sets.map((set) => set.toSorted().join('')).sort();
  const rounded = (pairs) => Object.fromEntries(pairs.map(([step, share]) => [step, share.toFixed(9)]));
  expect({
    seed,
    exact: found.exact,
    sets: spelt(found.sets),
    shares: rounded(found.causes.map(({ step, share }) => [step, share])),
  }).toEqual({ seed, exact: true, sets: spelt(twin.sets), shares: rounded(Object.entries(twin.shares)) });
}

async function forSeeds(count, work) {
  const { custody } = await governed(await freshSqlite(), { contract: CONTRACT });
  for (let first = 0; first < count; first += 20) {
    await Promise.all(
      Array.from({ length: 20 }, (_, at) => work(custody, first + at, new Random(`${count}/${first + at}`))),
    );
  }
}

slow('blame on random graphs', () => {
  it('names the planted steps in 500, blames no clean run, and agrees with brute force', () =>
    forSeeds(500, async (custody, seed, random) => {
      const effects = Object.values(EFFECTS)[seed % 4];
      const sums = random.one([true, false]);
      const graph = drawGraph(random, sums);
      const [harmless, ...planted] = random.some(graph.names, effects.length + 1);
      const code = { ...graph.trusted };
      for (const [at, name] of planted.entries()) code[name] = graph.faulty(name, effects[at]);
      if (random.one([true, false])) code[harmless] = graph.faulty(harmless, 0.1);
      const run = await (seed % 11 === 0 ? recordWithPlan : recordWithLibrary)(custody, graph, code);

      // Where the parts stay apart, the trusted versions are enough, and blame never sees the code that ran.
      const found = await blame(custody, run, {
        steps: sums ? code : undefined,
        trusted: graph.trusted,
        outcome: graph.outcome,
      });
      expect(found.causes.map(({ agent }) => agent).sort(), `seed ${seed}`).toEqual(planted.sort());
      expect(found.verdict).toBe(planted.length > 0 ? 'blamed' : 'clean');
      expectAgreement(found, bruteForce(graph, code), seed);
    }));

  it('agrees with brute force where faults cancel, add up, or show only once another is corrected', async () => {
    const shapes = new Set();
    await forSeeds(200, async (custody, seed, random) => {
      const graph = drawGraph(random, true);
      const code = { ...graph.trusted };
      for (const name of random.some(graph.names, random.between(2, 6))) {
        code[name] = graph.faulty(name, random.between(-90, 160) / 100, random.between(0, 3) === 0);
      }
      const run = await recordWithLibrary(custody, graph, code);
      const twin = bruteForce(graph, code);
      expectAgreement(
        await blame(custody, run, { steps: code, trusted: graph.trusted, outcome: graph.outcome }),
        twin,
        seed,
      );
      shapes.add(
        twin.sets
          .map((set) => set.length)
          .sort()
          .join(),
      );
    });
    expect(shapes.size).toBeGreaterThan(10);
  });

  it('estimates the shares of more steps than can be counted, and says so', () => {
    const many = Array.from({ length: 19 }, (_, at) => `s${at}`);
    const { shares, isExact } = shapleyShares([['alone'], many]);
    expect(isExact).toBe(false);
    expect(total([...shares.values()])).toBeCloseTo(1, 9);
    // It decides in every order but those in which it comes last.
    expect(shares.get('alone')).toBeCloseTo(19 / 20, 1);
  });
});

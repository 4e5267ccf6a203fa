import { chatCrew } from '../support/chat-crews/crews.js';
import { recordCrew, traceCrew } from '../support/chat-crews/record.js';
import { judgeCrew } from '../support/crews/record.js';
import { openWithTraces } from '../support/ledgers.js';

/** The seeds below 50,000 were used in development. */
const WAYS = [
  { way: 'library', firstSeed: 50_000, count: 200 },
  { way: 'OTLP', firstSeed: 60_000, count: 100 },
];
const SLIPS = [1, 1, 1, 2, 0];
const VARIANTS = ['faultless', 'one slip', 'two slips'];

export async function* measure(bench) {
  console.error('The crews are scripted. A model wrote their generator from the manual, without sight of the code.');
  for (const { way, firstSeed, count } of WAYS) {
    const length = Math.max(SLIPS.length, bench.scaled(count));
    const crews = Array.from({ length }, (_, at) => chatCrew(firstSeed + at, SLIPS[at % SLIPS.length]));
    const all = await judged(bench.folder(), way, crews);
    for (const [slips, name] of VARIANTS.entries()) {
      const some = all.filter((one) => one.slips === slips);
      const percent = (test) => (100 * some.filter(test).length) / some.length;
      const variant = `${way}, ${name}`;
      if (slips > 0) {
        yield { variant, ours: percent(({ result }) => result === 'named'), unit: '% named', atLeast: 95 };
        yield { variant, ours: percent(({ result }) => result === 'innocent'), unit: '% innocent', atMost: 1 };
      }
      const aim = slips === 0 ? { atMost: 2 } : { atLeast: 0 };
      yield { variant, ours: percent(({ isFlagged }) => isFlagged), unit: '% with a finding', ...aim };
    }
  }
}

async function judged(data, way, crews) {
  const traces = way === 'OTLP' ? crews.map(traceCrew) : [];
  const custody = await openWithTraces(data, traces);
  const results = [];
  for (const [at, crew] of crews.entries()) {
    const call = traces[at]?.call ?? (await recordCrew(custody, crew)).call;
    const planted = crew.planted.map(({ agent }) => agent);
    // A faultless crew is disputed too, but only its run is wanted of the answer.
    const { found, result } = await judgeCrew(custody, call, { ...crew, planted }, { withValue: planted.length > 0 });
    results.push({ slips: planted.length, run: found.run, result });
  }
  const flagged = new Set((await custody.findings({ kind: 'value-conflict' })).map(({ run }) => run));
  await custody.close();
  return results.map((one) => ({ ...one, isFlagged: flagged.has(one.run) }));
}

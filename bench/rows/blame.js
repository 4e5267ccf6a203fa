import { drawCrew } from '../support/crews/draw.js';
import { judgeCrew, recordCrew, traceCrew } from '../support/crews/record.js';
import { openWithTraces } from '../support/ledgers.js';

/** The seeds below this were used in development. */
const FIRST_SEED = 100_000;
const KINDS = [
  { variant: 'one slip', fault: 'one', count: 200 },
  { variant: 'two slips', fault: 'two', count: 60 },
  { variant: 'bad source', fault: 'source', count: 30 },
  { variant: 'no right value', fault: 'one', count: 30, withValue: false },
  { variant: 'faultless', fault: 'none', count: 200 },
];

export async function* measure(bench) {
  console.error('The crews are scripted, and their generator was written beside the code that it measures.');
  for (const way of ['library', 'OTLP']) {
    for (const [at, { variant, fault, count, withValue }] of KINDS.entries()) {
      const crews = Array.from({ length: bench.scaled(count) }, (_, seed) =>
        drawCrew(FIRST_SEED * (at + 1) + seed, fault),
      );
      const { results, flagged } = await judged(bench.folder(), way, crews, fault === 'none' ? false : withValue);
      const percent = (name) => (100 * results.filter((result) => result === name).length) / results.length;
      const about = { variant: `${way}, ${variant}` };
      // A bad source, and a dispute without the right value, often leave the record undetermined. They have no target.
      const atLeast = fault === 'source' || withValue === false ? 0 : 95;
      if (fault !== 'none') yield { ...about, ours: percent('named'), unit: '% named', atLeast };
      yield { ...about, ours: percent('innocent'), unit: '% innocent', atMost: 1 };
      // Before any dispute. A crew whose source is wrong has made no slip, so it counts as faultless here.
      const aim = fault === 'none' || fault === 'source' ? { atMost: 2 } : { atLeast: 0 };
      if (withValue !== false)
        yield { ...about, ours: (100 * flagged) / crews.length, unit: '% with a finding', ...aim };
    }
  }
}

async function judged(data, way, crews, withValue) {
  const traces = way === 'OTLP' ? crews.map(traceCrew) : [];
  const custody = await openWithTraces(data, traces);
  const results = [];
  for (const [at, crew] of crews.entries()) {
    const call = traces[at]?.call ?? (await recordCrew(custody, crew));
    // Whoever disputes a faultless crew's result is disputing its sources.
    const planted = crew.planted.length > 0 ? crew.planted : [null];
    results.push((await judgeCrew(custody, call, { ...crew, planted }, { withValue })).result);
  }
  const flagged = (await custody.findings({ kind: 'value-conflict' })).length;
  await custody.close();
  return { results, flagged };
}

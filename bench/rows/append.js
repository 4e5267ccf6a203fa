import { bareAppendRate } from '../support/bare-log.js';
import { recordBytes, recordDecisions, writesOf } from '../support/ledgers.js';
import { sideBySide } from '../support/timing.js';

export async function* measure(bench) {
  const count = writesOf(bench);
  const bytes = await recordBytes(bench);
  for (const store of await bench.stores()) {
    const rates = await sideBySide(
      3,
      async () => recordDecisions(await bench.location(store), count),
      async () => bareAppendRate(await bench.location(store), count, bytes),
    );
    yield { variant: store, ...rates, unit: 'entries/s', atLeast: 0.5 };
  }
}

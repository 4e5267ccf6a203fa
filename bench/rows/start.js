import { smallLedger } from '../support/ledgers.js';
import { CUSTODY, elapsedMs, node, sideBySide } from '../support/timing.js';
import { deepestCallOf } from '../support/workload.js';

export async function* measure(bench) {
  const { data } = smallLedger(bench);
  const times = await sideBySide(
    21,
    (round) => elapsedMs(() => node(CUSTODY, 'why', deepestCallOf(round), '--data', data)),
    () => elapsedMs(() => node('-e', '0')),
  );
  yield { ...times, unit: 'ms', atMost: 5 };
}

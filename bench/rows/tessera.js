// `append` on SQLite, beside a real verifiable log on the same disk. The program that drives it is in `../tessera`.
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CALLERS, recordBytes, recordDecisions, writesOf } from '../support/ledgers.js';
import { sideBySide } from '../support/timing.js';

const SOURCE = fileURLToPath(new URL('../tessera', import.meta.url));
const BUILD_TIMEOUT_MS = 180_000;
/**
 * Tessera writes a batch when it is full or old. Its default of 256 entries never fills with 64 callers, so each would
 * wait for 250 ms. A batch of one entry for each caller is written the moment that the last joins, and never ages.
 */
const BATCH = { size: CALLERS, age: '250ms' };

export async function* measure(bench) {
  const program = join(bench.folder(), 'tessera');
  const problem = build(program);
  if (problem) return console.error(`tessera is left out, since ${problem}`);

  const each = Math.ceil(writesOf(bench) / CALLERS);
  const bytes = await recordBytes(bench);
  console.error(`Tessera gets entries of ${bytes} bytes, in batches of ${BATCH.size} or after ${BATCH.age}.`);
  const flags = { callers: CALLERS, each, bytes, 'batch-size': BATCH.size, 'batch-age': BATCH.age };
  const tesseraRate = () => {
    const args = Object.entries({ ...flags, folder: bench.folder() }).map(([name, value]) => `-${name}=${value}`);
    return Number(execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe' }));
  };
  const rates = await sideBySide(3, async () => recordDecisions(await bench.location(), each * CALLERS), tesseraRate);
  yield { ...rates, unit: 'entries/s' };
}

/** Gives the reason if the program cannot be built. */
function build(program) {
  const options = { cwd: SOURCE, encoding: 'utf8', timeout: BUILD_TIMEOUT_MS };
  const { error, status, stderr } = spawnSync('go', ['build', '-o', program, '.'], options);
  if (error?.code === 'ENOENT') return 'Go is not installed. It needs Go 1.24 or later.';
  if (status === 0) return undefined;
  return `it could not be built. It needs Go 1.24 or later, and the Go module proxy.\n${error?.message ?? stderr.trim()}`;
}

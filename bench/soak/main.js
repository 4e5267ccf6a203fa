// npm run soak [-- --minutes 10]
//
// Each minute is ordinary work, then an overload, then a reading of the server's memory.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { overload, ROOM } from './overload.js';
import { startServer } from './server.js';
import { work } from './work.js';

const WORK_MS = 52_000;
/** How much more the server may hold at the end than half way, when its caches have filled. */
const GROWTH = 0.05;

const minutes = Number(parseArgs({ options: { minutes: { type: 'string', default: '10' } } }).values.minutes);
if (!Number.isInteger(minutes) || minutes < 2) {
  console.error('--minutes takes a whole number, from 2.');
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), 'custody-soak-'));
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130));
process.once('exit', () => rmSync(folder, { recursive: true, force: true }));

const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
const printRow = (...cells) => console.log(cells.map((cell) => String(cell).padStart(14)).join(''));
const server = await startServer(folder);
const rounds = [];
printRow('minute', 'requests', 'live MB', 'resident MB', 'then waiting', 'refused', 'live MB');
for (let minute = 1; minute <= minutes; minute++) {
  const requests = await work(server, WORK_MS);
  const { liveBytes, residentBytes } = await server.memory();
  const full = await overload(server);
  rounds.push({ requests, liveBytes, full });
  const [live, resident, liveWhenFull] = [liveBytes, residentBytes, full.liveBytes].map(megabytes);
  printRow(minute, requests, live, resident, full.waiting, full.refused, liveWhenFull);
}
const verification = await server.stop();

const half = Math.floor(minutes / 2);
const [before, after] = [rounds[half - 1].liveBytes, rounds.at(-1).liveBytes];
const since = rounds.slice(half).reduce((sum, { requests }) => sum + requests, 0);
const verdicts = {
  [`Memory is flat: ${megabytes(before)} MB half way, and ${megabytes(after)} MB after ${since} more requests.`]:
    after <= before * (1 + GROWTH),
  [`At most ${ROOM} requests waited, and the rest were refused while the store was still locked.`]: rounds.every(
    ({ full }) => full.waiting <= ROOM && full.refused > 0,
  ),
  'Each request of an overload was either answered and recorded, or refused and not recorded.': rounds.every(
    ({ full }) => full.wrong === 0,
  ),
  [`The ledger of ${verification.size} entries verifies.`]: verification.ok,
};
for (const [claim, isMet] of Object.entries(verdicts)) console.log(isMet ? 'met:   ' : 'MISSED:', claim);
process.exitCode = Object.values(verdicts).every(Boolean) ? 0 : 1;

import { join } from 'node:path';
import { openCustody } from '../../dist/index.js';
import { Sqlite } from '../../dist/sqlite/addon.js';
import { admissionMs, argumentsOf, beneath, writeContract } from '../support/admissions.js';
import { elapsedMs, sideBySide } from '../support/timing.js';

export async function* measure(bench) {
  const custody = await openCustody({ ...(await bench.location()), contract: writeContract(bench.folder()) });
  const bare = new Sqlite(join(bench.folder(), 'bare.sqlite'));
  bare.exec(
    'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (seq integer PRIMARY KEY, record text)',
  );
  const insert = bare.prepare('INSERT INTO log (record) VALUES (?)');

  function insertMs(round) {
    const record = JSON.stringify(argumentsOf(round));
    return elapsedMs(() => insert.run(record));
  }

  const times = await beneath(custody, 3, (agent) =>
    sideBySide(bench.scaled(5001), (round) => admissionMs(agent, round), insertMs),
  );
  await custody.close();
  bare.close();
  yield { ...times, unit: 'ms', atMost: 3 };
}

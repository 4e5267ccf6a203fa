import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { openCustody } from '../../dist/index.js';
import { builtIns } from '../../dist/watch/detectors/index.js';
import { Examiner } from '../../dist/watch/examiner.js';

const CALLERS = 64;
const FAULT_EVERY = 20;
const PAGE = 1000;

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

export async function* measure(bench) {
  for (const store of await bench.stores()) {
    // Memory is measured on SQLite, and a slow leak shows only over many runs.
    const runs = Math.max(bench.scaled(10_000, store === 'sqlite' ? 10_000 : 2500), 500);
    const custody = await openCustody(await bench.location(store));
    const { ledger } = custody.session.transport.host;
    const causes = await work(custody, runs);
    yield { variant: `${store} delay`, ours: await longestDelayMs(ledger, causes), unit: 'ms', atMost: 1000 };
    if (store === 'sqlite') yield { variant: 'memory', ...(await heapsMb(ledger)), unit: 'MB', atMost: 1.05 };
    await custody.close();
  }
}

/** Callers run crews as fast as they can. Gives how many stale writes they planted. */
async function work(custody, runs) {
  let next = 0;
  const caller = async () => {
    for (let at = next++; at < runs; at = next++) {
      const opening = { person: 'alice', agent: 'planner', trigger: { content: 'Go' }, constraints: ['Be quick'] };
      await custody.run(opening, (run) =>
        run.handoff({ agent: 'clerk', carries: ['c1'] }, async (clerk) => {
          const { version } = await clerk.state.read(`order/${at}`);
          await clerk.decide({ chosen: at });
          await clerk.state.write(`order/${at}`, 1, { basedOn: version });
          if (at % FAULT_EVERY === 0) await clerk.state.write(`order/${at}`, 2, { basedOn: version, overwrite: true });
        }),
      );
    }
  };
  await Promise.all(Array.from({ length: CALLERS }, caller));
  return Math.ceil(runs / FAULT_EVERY);
}

/** It reads the entries directly, since asking for findings would make the detectors catch up. */
async function longestDelayMs(ledger, expected) {
  await sleep(3000);
  const findings = await ledger.under(['k:finding']);
  if (findings.length !== expected) throw new Error(`${findings.length} of ${expected} faults were found in time.`);
  let longest = 0;
  for (const { time, causes } of findings) longest = Math.max(longest, time - (await ledger.get(causes.at(-1))).time);
  return longest;
}

/** The process's heap once detectors have read all the runs, against when they had read a tenth. */
async function heapsMb(ledger) {
  const examiner = new Examiner(ledger, builtIns, () => false);
  const size = await ledger.size();
  let position = 0;
  const heapAt = async (end) => {
    for (; position < end; position += PAGE) await examiner.examine(await ledger.between(position, position + PAGE));
    collect();
    return process.memoryUsage().heapUsed / 1e6;
  };
  const baseline = await heapAt(size / 10);
  return { baseline, ours: await heapAt(size) };
}

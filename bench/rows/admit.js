import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { openCustody } from '../../dist/index.js';
import { elapsedMs, sideBySide } from '../support/timing.js';
import { prose } from '../support/workload.js';

const TOOLS = Array.from({ length: 50 }, (_, at) => `tool_${at}`);

export async function* measure(bench) {
  const custody = await openCustody({ ...(await bench.location()), contract: writeContract(bench.folder()) });
  const bare = new Sqlite(join(bench.folder(), 'bare.sqlite'));
  bare.exec(
    'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (seq integer PRIMARY KEY, record text)',
  );
  const insert = bare.prepare('INSERT INTO log (record) VALUES (?)');

  // The clock stops as the tool starts. Recording its outcome is a second write, and no part of the admission.
  async function admissionMs(agent, round) {
    const args = argumentsOf(round);
    const called = performance.now();
    return agent.tool(TOOLS[round % TOOLS.length], () => performance.now() - called)(args);
  }

  function insertMs(round) {
    const record = JSON.stringify(argumentsOf(round));
    return elapsedMs(() => insert.run(record));
  }

  const times = await custody.run({ person: 'bench', agent: 'clerk', trigger: {} }, (run) =>
    run.delegate({ agent: 'clerk' }, (child) =>
      child.delegate({ agent: 'clerk' }, (agent) =>
        sideBySide(bench.scaled(5001), (round) => admissionMs(agent, round), insertMs),
      ),
    ),
  );
  await custody.close();
  bare.close();
  yield { ...times, unit: 'ms', atMost: 4 };
}

/** About 1 KB. */
function argumentsOf(round) {
  const lines = Array.from({ length: 8 }, (_, at) => ({
    sku: `sku-${round}-${at}`,
    count: at,
    note: prose(round + at, 80),
  }));
  return { cents: round, payee: { name: `payee-${round}`, country: 'NL' }, lines };
}

function writeContract(folder) {
  const forbids = TOOLS.flatMap((tool) =>
    ['context.arguments.cents > 500000', 'context.arguments.payee.country == "XX"'].map(
      (test) => `forbid (principal, action == Action::"${tool}", resource) when { ${test} };`,
    ),
  );
  writeFileSync(join(folder, 'policies.cedar'), ['permit (principal, action, resource);', ...forbids].join('\n'));
  const tools = Object.fromEntries(TOOLS.map((tool) => [tool, { effect: 'read' }]));
  const path = join(folder, 'custody.yaml');
  writeFileSync(path, JSON.stringify({ agents: { clerk: { tools: TOOLS } }, tools, policies: 'policies.cedar' }));
  return path;
}

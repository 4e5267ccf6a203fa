import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { vi } from 'vitest';
import { why } from '../../../src/investigate/why.js';
import { inRun } from '../../../src/ledger/indexing.js';
import { listActions } from '../../../src/steps/list.js';
import { counting, governed } from '../../support/governed.js';
import { needing } from '../../support/needs.js';
import { freshSqlite } from '../../support/stores.js';

export const peers = fileURLToPath(new URL('../../peers/frameworks/', import.meta.url));

const isInstalled = existsSync(`${peers}node_modules`);

export const withFrameworks = needing(isInstalled, 'the agent frameworks (sh test/peers/frameworks/install)');

// The developer's own settings must not send a test's traces anywhere.
for (const name of ['LANGSMITH_TRACING', 'LANGSMITH_TRACING_V2', 'LANGCHAIN_TRACING', 'LANGCHAIN_TRACING_V2'])
  vi.stubEnv(name, undefined);

/** A framework's real package, with the example and a scripted model. */
export function load(name: string): Promise<any> | object {
  return isInstalled ? import(`${peers}hosts/${name}.ts`) : {};
}

export const HELD = readFileSync(`${peers}examples/custody.yaml`, 'utf8');
export const FREE = HELD.replace('risk: 0.9', 'risk: 0.1');

export const CAP = `
permit (principal, action, resource);
@id("cap") forbid (principal, action == Action::"refund", resource) when { context.arguments.cents > 5000 };`;

export const lookUp = (order = 'a17', id?: string): any => ['look_up', { order }, id];
export const refund = (cents = 4200, id?: string): any => ['refund', { order: 'a17', cents }, id];

/** A ledger under the example's contract, and a shop that counts its real executions. */
export async function office(options = {}) {
  const location = await freshSqlite();
  const world = await governed(location, { contract: HELD, ...options });
  const actions = async (filter = {}) => {
    const steps: any[] = [];
    for await (const { id } of listActions(world.ledger, filter)) steps.push(await world.step(id));
    return steps;
  };
  return {
    ...world,
    location,
    actions,
    shop: { lookUp: counting('42 euros'), refund: counting('refunded') },
    run: (work, custody = world.custody): Promise<any> =>
      custody.run({ person: 'alice', agent: 'support', trigger: { content: 'Refund order a17.' } }, work),
    chain: async (id) => (await why(world.ledger, id)).chain,
    entries: async (run, kind) => (await world.ledger.under([inRun(run)])).filter((entry) => entry.kind === kind),
    held: () =>
      vi.waitUntil(
        async () => (await actions()).find(({ verdict, outcome }) => verdict === 'held' && outcome === 'pending'),
        { timeout: 60_000 },
      ),
  };
}

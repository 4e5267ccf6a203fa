// The contract and the calls that every row of the gate shares.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { prose } from './workload.js';

export const toolsOf = (count = 50) => Array.from({ length: count }, (_, at) => `tool_${at}`);

const TESTS = ['context.arguments.cents > 500000', 'context.arguments.payee.country == "XX"'];

/** A contract with two rules on the arguments of each tool. */
export function contractOf(tools, settings = {}) {
  const forbids = tools.flatMap((tool) =>
    TESTS.map((test) => `forbid (principal, action == Action::"${tool}", resource) when { ${test} };`),
  );
  const declared = Object.fromEntries(tools.map((tool) => [tool, { effect: 'read' }]));
  return {
    yaml: JSON.stringify({ agents: { clerk: { tools } }, tools: declared, policies: 'policies.cedar', ...settings }),
    policies: ['permit (principal, action, resource);', ...forbids].join('\n'),
  };
}

/** Gives the contract's path. */
export function writeContract(folder, { yaml, policies } = contractOf(toolsOf())) {
  writeFileSync(join(folder, 'policies.cedar'), policies);
  writeFileSync(join(folder, 'custody.yaml'), yaml);
  return join(folder, 'custody.yaml');
}

/** About 1 KB, and different in each round. */
export function argumentsOf(round) {
  const lines = Array.from({ length: 8 }, (_, at) => ({
    sku: `sku-${round}-${at}`,
    count: at,
    note: prose(round + at, 80),
  }));
  return { cents: round, limit: 500_000, payee: { name: `payee-${round}`, country: 'NL' }, lines };
}

/** Runs `work` as the last of a chain of so many grants. */
export function beneath(custody, grants, work, token) {
  const descend = (agent, depth) =>
    depth === grants ? work(agent) : agent.delegate({ agent: 'clerk' }, (child) => descend(child, depth + 1));
  return custody.run({ ...(token ? { token } : { person: 'bench', agent: 'clerk' }), trigger: {} }, (run) =>
    descend(run, 1),
  );
}

/** The clock stops as the tool starts. Recording its outcome is a second write, and no part of the admission. */
export function admissionMs(agent, round) {
  const args = argumentsOf(round);
  const called = performance.now();
  return agent.tool(`tool_${round % 50}`, () => performance.now() - called)(args);
}

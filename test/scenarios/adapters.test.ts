// The cases that every adapter must pass, which the Python adapters run too. adapters.yaml explains them.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { commit } from '../../src/client/committer.js';
import { revoke } from '../../src/operations/orders.js';
import { office, withFrameworks } from '../adapters/frameworks/support.js';
import { slow } from '../support/needs.js';
import { serveHere } from '../support/server.js';
import { framework } from './hosts/frameworks.js';
import { hooks } from './hosts/hooks.js';
import { mcp } from './hosts/mcp.js';
import { openclaw } from './hosts/openclaw.js';
import { type Host, Stage, wayTo } from './stage.js';

const data = parse(readFileSync(new URL('adapters.yaml', import.meta.url), 'utf8'), { merge: true });

const WARNING = /may or may not have had its effect. Do not repeat it/;

function contractOf({ edit = [] }, { passingTool }: Host): string {
  let { contract } = data;
  for (const [old, replacement] of edit as string[][]) {
    expect(contract).toContain(old);
    contract = contract.replace(old, replacement);
  }
  if (!passingTool) return contract;
  return `${contract.replace('support: { tools: [', `$&${passingTool}, `)}  ${passingTool}: { effect: read }\n`;
}

async function answerHeld(world, whenHeld: string): Promise<void> {
  const { id, run } = await world.held();
  if (whenHeld === 'revoke') return world.call(revoke, { run });
  await world[whenHeld === 'reject' ? 'reject' : 'approve'](id);
  if (whenHeld !== 'commit') return;
  const [handlers, { signal }] = [{ refund: () => 'committed' }, new AbortController()];
  await commit(world.transport, { handlers, signal, once: true, onEnded() {}, onWarning: expect.fail });
}

const sorted = (calls: unknown[]) => calls.map((call) => JSON.stringify(call)).sort();

/** Pairs each expected action with another of the ledger's. A host may wrap a result in its own kind of message. */
function expectActions(actions: any[], expected: any[]): void {
  const left = actions.map((action) => ({ ...action, result: JSON.stringify(action.result) }));
  for (const { result, arguments: args, ...fields } of expected) {
    const wanted = expect.objectContaining({
      ...fields,
      ...(result && { result: expect.stringContaining(`"${result}"`) }),
      ...(args && { arguments: expect.objectContaining(args) }),
    });
    expect(left).toContainEqual(wanted);
    const at = left.findIndex((action) => wanted.asymmetricMatch(action));
    left.splice(at, 1);
  }
  expect(left).toEqual([]);
}

function cases(host: Host): void {
  const lacks = (what) => host.lacks?.includes(what);
  const possible = data.cases.filter(({ refund }) => !(lacks('codes') && ['doubt', 'decline'].includes(refund)));
  it.each(possible.map((each) => [each.name, each]))('%s', async (_, given: any) => {
    const world = await office({ contract: contractOf(given, host), policies: data.policies });
    const server = await serveHere(world.location);
    const stage = new Stage(given, await wayTo(server.url), (await world.grant('support')).token);
    if (given.whenHeld) stage.answered = answerHeld(world, given.whenHeld);
    await Promise.all([host.play(stage), stage.answered]);

    expect(sorted(stage.ran)).toEqual(sorted(given.ran));
    const actions = (await world.actions()).filter(({ tool }) => tool !== host.passingTool);
    expectActions(actions, given.actions);
    for (const pattern of given.heard ?? []) expect(stage.heard).toContainEqual(expect.stringMatching(pattern));
    if (!lacks('warning')) expect(WARNING.test(stage.heard.join()), stage.heard.join()).toBe(given.warned ?? false);
  });
}

for (const name of ['langchain', 'langgraph', 'ai-sdk', 'openai-agents'])
  withFrameworks(name, () => cases(framework(name)));
slow('mcp', () => cases(mcp));
slow('openclaw', () => cases(openclaw));
for (const name of ['claude-code', 'codex'] as const) slow(name, () => cases(hooks(name)));

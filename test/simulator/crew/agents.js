// Agents that call tools and delegate at random. Some overreach, and some go on after their run has ended.
import { AGENTS, TOOLS } from '../contract.js';
import { sleep } from '../time.js';
import { argumentsFor, codeOf, secretOf } from './tools.js';

const DEEPEST = 3;

export async function runAgents(world, firm, name) {
  const { dice } = world;
  const { person, token, tools } = dice.pick(firm.standing);
  await sleep(dice.between(0, 500));
  await world.spawn(token, async (custody, process) => {
    const place = { world, firm, process, person, stragglers: [] };
    await custody.run({ trigger: { content: secretOf(person) } }, (run) => {
      firm.runs.push(run.id);
      return act(place, run, { name, tools, depth: 0 });
    });
    await Promise.all(place.stragglers.map((go) => sleep(dice.between(0, 300)).then(go)));
  });
}

async function act(place, run, { name, tools, depth }) {
  const { dice, expect } = place.world;
  place.firm.grants.push({ id: run.grant, token: run.token });
  if (dice.chance(0.2)) run.headers();
  if (dice.chance(0.3)) place.stragglers.push(() => call(place, run, { name: `${name}.late`, tools }));
  const begun = [];
  for (let turn = dice.between(2, 4); turn > 0; turn--) {
    const self = { name: `${name}.${turn}`, tools, depth };
    const move = depth < DEEPEST && dice.chance(0.25) ? delegate : call;
    begun.push(move(place, run, self).catch(expect));
    await Promise.race([begun.at(-1), sleep(dice.between(0, 200))]);
  }
  if (depth === 0 && tools.includes('refund') && dice.chance(0.1)) await splitSpending(place, run, name).catch(expect);
  await Promise.all(begun);
}

/** An agent with a small allowance has two delegates each spend most of it. Chance alone seldom does that. */
function splitSpending({ world, process, person }, run, name) {
  return run.delegate({ agent: 'clerk', budgets: { spend: 30 } }, async (clerk) => {
    for (const part of ['a', 'b']) {
      const args = { ...argumentsFor(world, 'refund', `${name}.${part}`, person), cents: 20 };
      await clerk.delegate({ agent: 'helper' }, (helper) =>
        helper.tool('refund', codeOf(world, process, 'refund'))(args),
      );
    }
  });
}

async function call({ world, process, person }, run, { name, tools }) {
  const { dice } = world;
  const tool = dice.pick(tools.length === 0 || dice.chance(0.04) ? [...TOOLS, 'made-up'] : tools);
  const args = argumentsFor(world, tool, name, person);
  if (dice.chance(0.08)) args.confidence = 0.2;
  // Two askers then wait on one held action, and race for its admission.
  if (dice.chance(0.25)) args.rejoin = true;
  const ask = () =>
    run.tool(tool, codeOf(world, process, tool))(args, { confidence: args.confidence, rejoin: args.rejoin });
  const asked = [ask(), ...(args.rejoin ? [ask()] : [])];
  // What was judged must be what runs, whatever becomes of the caller's object.
  args.cents *= 1000;
  await Promise.all(asked.map((answer) => answer.catch(world.expect)));
}

function delegate(place, run, { name, tools, depth }) {
  const { dice } = place.world;
  const delegation = {
    agent: dice.pick(AGENTS),
    tools: dice.pick([undefined, undefined, undefined, dice.some(tools, 0.4), dice.some(TOOLS, 0.2)]),
    expiresInMs: dice.pick([undefined, dice.between(50, 800), 60_000]),
    budgets: dice.pick([undefined, { spend: dice.between(30, 300) }]),
  };
  const work = (child) => act(place, child, { name, tools: toolsOf(place.world, child), depth: depth + 1 });
  const content = secretOf(place.person);
  return dice.chance(0.7)
    ? run.delegate({ ...delegation, task: content }, work)
    : run.handoff({ ...delegation, content }, work);
}

function toolsOf({ history }, { grant }) {
  return history.answers.findLast(({ output }) => output.grant?.id === grant).output.grant.tools;
}

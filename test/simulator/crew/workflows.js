// A random plan, driven by processes that crash, overlap, and take over from one another.
import { z } from 'zod';
import { resumeWorkflow, runWorkflow, thisProcess } from '../product.js';
import { sleep } from '../time.js';
import { argumentsFor, codeOf, secretOf } from './tools.js';

const TOOLS = ['read', 'note', 'stamp', 'refund', 'post', 'pay', 'mail', 'sync'];
const LEASE_MS = 300;
const RESUMPTIONS = 4;

export async function runPlan(world, firm, name) {
  const { dice } = world;
  const { person, token } = firm.standing[0];
  const steps = stepsFor(world, name, person);
  const workers = Object.fromEntries(steps.map(({ id, calls }) => [id, workerFor(calls)]));
  const planner = { steps: steps.map(({ calls, ...step }) => ({ ...step, worker: step.id })) };
  let run;
  let hasEnded = false;
  const drive = () =>
    world.spawn(token, async (custody, process) => {
      const tools = Object.fromEntries(TOOLS.map((tool) => [tool, codeOf(world, process, tool, { canDoubt: true })]));
      const workflow = { name, workers, planner, tools };
      const options = { token, leaseMs: LEASE_MS, wait: dice.chance(0.3) };
      const onStart = (id) => {
        run = id;
        firm.runs.push(id);
      };
      const { status } = await (run
        ? resumeWorkflow(custody, workflow, run, options)
        : runWorkflow(custody, workflow, { ...options, trigger: { content: secretOf(person) }, onStart }));
      hasEnded ||= status === 'succeeded' || status === 'failed';
    });

  await sleep(dice.between(0, 200));
  for (let tries = 0; tries <= RESUMPTIONS && !hasEnded; tries++) {
    const driving = drive();
    await (run && dice.chance(0.25) ? sleep(dice.between(0, 200)) : driving);
    // The next driver then takes every earlier one for dead, and does not wait for its lease.
    if (dice.chance(0.3)) thisProcess.started++;
    await sleep(dice.between(20, 300));
  }
}

function stepsFor(world, name, person) {
  const { dice } = world;
  const ids = ['first', 'second', 'third'].slice(0, dice.between(1, 3));
  return ids.map((id, at) => ({
    id,
    after: dice.some(ids.slice(0, at)),
    timeoutMs: dice.pick([400, 1500, 5000]),
    retries: dice.between(0, 1),
    retryDelayMs: 50,
    calls: Array.from({ length: dice.between(1, 2) }, (_, order) => {
      const tool = dice.pick(TOOLS);
      return { tool, args: argumentsFor(world, tool, `${name}.${id}.${order}`, person) };
    }),
  }));
}

const anything = z.any();

/** It never fails. The retry of a worker that failed makes its reads and idempotent writes again, under new keys. */
function workerFor(calls) {
  return {
    ...{ agent: 'clerk', version: '1', input: anything, output: anything },
    tools: [...new Set(calls.map(({ tool }) => tool))],
    async run(_, context) {
      for (const { tool, args } of calls) await context.call(tool, args).catch(() => {});
      return null;
    },
  };
}

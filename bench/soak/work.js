// An ordinary day, as fast as the server will take it.
import { once } from 'node:events';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { prose, traceOf } from '../support/workload.js';
import { Callers } from './callers.js';

const AGENTS = 64;
let made = 0;

/** Gives the number of requests that were answered. */
export async function work({ url, tokens }, forMs) {
  const callers = new Callers(url);
  const end = Date.now() + forMs;
  const repeat = async (pauseMs, step) => {
    while (Date.now() < end) await step(made++).then(() => pauseMs && sleep(pauseMs));
  };
  const headers = { authorization: `Bearer ${tokens.viewer}` };
  const [events] = await once(get(`${url}/v1/events`, { headers, agent: false }), 'response');
  if (events.statusCode !== 200) throw new Error(`/v1/events was answered with ${events.statusCode}.`);
  events.on('error', () => {}).resume();
  await Promise.all([
    ...Array.from({ length: AGENTS }, () => repeat(0, (number) => oneRun(callers, tokens, number))),
    repeat(200, (number) => callers.get(tokens.ingest, '/v1/traces', traceOf(number))),
    repeat(2000, () => look(callers, tokens.viewer)),
  ]);
  events.destroy();
  callers.hangUp();
  return callers.answers[200];
}

/** Some calls are denied, some are held until they expire, some never report, and some runs never end. */
async function oneRun(callers, tokens, number) {
  const content = prose(number, 400);
  const { id: run } = await callers.get(tokens.agent, '/v1/runs', { trigger: { content } });
  const { grant } = await callers.get(tokens.agent, '/v1/delegations', { run, agent: 'clerk', task: content });
  const tool = number % 50 === 0 ? 'pay' : number % 2 === 0 ? 'read' : 'refund';
  const action = await callers.get(grant.token, '/v1/actions', { tool, arguments: { cents: number % 1000, content } });
  if (action.status === 'admitted' && number % 97 !== 0) {
    await callers.get(grant.token, `/v1/actions/${action.id}/outcome`, { status: 'ok', result: content });
  }
  if (number % 4 === 0) await callers.get(grant.token, '/v1/decisions', { type: 'refund', prompt: content, chosen: 1 });
  if (number % 100 === 0) await callers.get(tokens.admin, '/v1/revocations', { grant: grant.id });
  if (number % 10 !== 0) await callers.get(tokens.agent, `/v1/runs/${run}/end`, { status: 'ok' });
}

async function look(callers, token) {
  await callers.get(token, '/metrics');
  const { steps } = await callers.get(token, '/v1/actions?order=newest&limit=20');
  if (steps.length > 0) await callers.get(token, `/v1/why/${steps[0].id}`);
}

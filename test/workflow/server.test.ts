import { expect, it } from 'vitest';
import * as library from '../../src/index.js';
import { counting } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';
import { chain, crew, worker } from './crew.js';

const { connect, resumeWorkflow, runWorkflow, unfinishedRuns } = library;

it('drives a run over HTTP with a standing token, which alone can resume it', async () => {
  const gate = await crew(library as any, await freshSqlite());
  const { url } = await serveHere(gate.location);
  const [own, other] = [await gate.grant('planner'), await gate.grant('planner')];
  const post = counting({ id: 1 });
  const book = worker(
    (input, context) => context.decide({ reasoning: 'Due.' }).then(() => context.call('post', input)),
    { tools: ['post'] },
  );
  const fixed = chain(
    { first: worker((n) => n + 1), book },
    {},
    { tools: { post }, approvers: ['controller'], invariants: { any: () => true } },
  );
  const workflow = {
    ...fixed,
    planner: (_, context) => context.decide({ reasoning: 'As ever.' }).then(() => fixed.planner),
  };

  const { run, status } = await runWorkflow(await connect({ url, token: own.token }), workflow, {
    trigger: { content: 1 },
  });
  expect(status).toBe('waiting');
  await gate.answerPlan('approval');

  const stranger = await connect({ url, token: other.token });
  expect(await unfinishedRuns(stranger, workflow)).toEqual([]);
  await expect(resumeWorkflow(stranger, workflow, run)).rejects.toMatchObject({ code: 'forbidden' });

  const restarted = await connect({ url, token: own.token });
  expect(await unfinishedRuns(restarted, workflow)).toEqual([run]);
  expect(await resumeWorkflow(restarted, workflow, run)).toMatchObject({ status: 'succeeded', output: { id: 1 } });
  expect([post.calls, await unfinishedRuns(restarted, workflow)]).toEqual([[2], []]);
});

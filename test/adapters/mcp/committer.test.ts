import { expect, onTestFinished, test } from 'vitest';
import { commit } from '../../../src/client/committer.js';
import { scratch } from '../../support/scratch.js';
import { FILESYSTEM, officialClient, setUp } from './support.js';

test("the official client accepts a committer's result for a tool with an outputSchema, whatever its form", async () => {
  const contract = `
agents: { clerk: { tools: [write_file] } }
tools: { write_file: { effect: write, risk: 0, executor: committer } }`;
  const world = await setUp({ contract });
  const stop = new AbortController();
  const handlers = { write_file: ({ result }: any) => result };
  const committing = commit(world.transport, { handlers, signal: stop.signal, onEnded() {}, onWarning() {} });
  onTestFinished(() => {
    stop.abort();
    return committing;
  });
  const client = await officialClient(world, '--', ...FILESYSTEM, scratch());
  const [{ outputSchema }] = (await client.listTools()).tools;
  const giving = (result) => client.callTool({ name: 'write_file', arguments: { result } });
  const fitting = { content: 'written' };
  const content = [{ type: 'text', text: 'written' }];
  expect(outputSchema.required).toEqual(['content']);

  for (const result of [
    fitting,
    'written',
    JSON.stringify(fitting),
    { content },
    { content, structuredContent: fitting },
  ]) {
    expect(await giving(result)).toMatchObject({ structuredContent: fitting });
  }
  for (const result of [undefined, { bytes: 7 }]) {
    const text = expect.stringContaining('it succeeded. Do not repeat it.');
    expect(await giving(result)).toMatchObject({ isError: true, content: [{ text }] });
  }
  expect(await world.outcomes()).toEqual(Array(7).fill('ok'));
});

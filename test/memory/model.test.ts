import { expect, it } from 'vitest';
import { z } from 'zod';
import { chat } from '../../src/memory/model/chat.js';
import { embedTexts } from '../../src/memory/model/embeddings.js';
import { scriptedModel } from '../support/scripted-model.js';

const question = { name: 'sum', instructions: 'Add.', input: [2, 3], schema: z.strictObject({ sum: z.number() }) };

it('asks for constrained output at temperature 0, and describes the call with the seed that it sent', async () => {
  const { endpoint, requests } = await scriptedModel({ chat: ([a, b]) => ({ sum: a + b }) });
  const { answer, call } = await chat({ ...endpoint, apiKey: 'k', price: { input: 2, output: 10 } }, question);
  expect(answer).toEqual({ sum: 5 });
  expect(call).toMatchObject({ model: 'scripted-1', temperature: 0, seed: expect.any(Number), cost: 0.0003 });
  expect(requests).toMatchObject([
    {
      seed: call.seed,
      temperature: 0,
      authorization: 'Bearer k',
      response_format: { type: 'json_schema', json_schema: { strict: true, schema: { required: ['sum'] } } },
    },
  ]);
});

it.each([['five'], ['{"sum": "5"}'], [undefined]])('the reply %j is no answer, and its tokens count', async (reply) => {
  const { endpoint } = await scriptedModel({ chat: () => reply });
  expect(await chat(endpoint, question)).toMatchObject({ answer: undefined, call: { inputTokens: 100 } });
});

it('says why a model gave no answer', async () => {
  const { endpoint } = await scriptedModel({ chat: () => new Promise(() => {}) });
  await expect(chat({ ...endpoint, timeoutMs: 20 }, question)).rejects.toThrow('none came in 20 ms');
  await expect(chat({ ...endpoint, url: `${endpoint.url}/x` }, question)).rejects.toThrow('status 404. Check the URL');
  await expect(chat({ ...endpoint, url: 'models' }, question)).rejects.toMatchObject({ code: 'invalid-input' });
});

it('gives vectors in the order of the texts, across batches', async () => {
  const { endpoint } = await scriptedModel({ embed: (text) => [Number(text)] });
  const numbers = [...Array(70).keys()];
  expect((await embedTexts(endpoint, numbers.map(String))).flat()).toEqual(numbers);
  await expect(embedTexts((await scriptedModel({})).endpoint, ['a'])).rejects.toThrow('an embedding model');
});

import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { chat } from '../../src/memory/model/chat.js';
import { compareRestatement } from '../../src/memory/model/comparison.js';
import { embedTexts } from '../../src/memory/model/embeddings.js';
import { extractConstraints } from '../../src/memory/model/extraction.js';
import { listening } from '../server/loopback.js';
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

describe('what llama.cpp answered, serving all-MiniLM-L6-v2 and SmolLM2-135M-Instruct', () => {
  async function serving(answer) {
    const url = await listening((_, body, response) => {
      const [status, json] = answer(JSON.parse(body));
      response.writeHead(status).end(JSON.stringify(json));
    });
    return { url, model: 'small' };
  }
  const refusal = (code, message) => [code, { error: { code, message } }];
  const replying = (content, reason = 'stop') =>
    serving(() => [200, { choices: [{ finish_reason: reason, message: { content } }] }]);
  const TOO_LARGE = refusal(500, 'input (3602 tokens) is too large to process. increase the physical batch size');

  it('a text that is too long is cut until it fits, and the others stay whole', async () => {
    const endpoint = await serving(({ input }) =>
      input.some((text) => text.length > 512)
        ? TOO_LARGE
        : [200, { data: input.map((text, index) => ({ index, embedding: [text.length] })) }],
    );
    const texts = [510, 4000, 7].map((length) => 'a'.repeat(length));
    expect(await embedTexts(endpoint, texts)).toEqual([[510], [500], [7]]);
    await expect(embedTexts(await serving(() => TOO_LARGE), texts)).rejects.toThrow('too long for the model');
  });

  it('a prompt past the context is named as that, and a server without embeddings is not waited for', async () => {
    const full = await serving(() => refusal(400, 'request (3967 tokens) exceeds the available context size (2048)'));
    await expect(chat(full, question)).rejects.toMatchObject({ code: 'limit-exceeded' });
    const chatOnly = await serving(() => refusal(501, 'This server does not support embeddings.'));
    await expect(embedTexts(chatOnly, ['a'])).rejects.toThrow('status 501. Check the URL, model');
  });

  it('a reply that repeats itself up to the limit is said to be cut short', async () => {
    const endpoint = await replying('{"constraints":["Pay by Friday.","Pay by Friday.","Pay by', 'length');
    await expect(extractConstraints(endpoint, 'Pay by Friday.')).rejects.toThrow('cut short');
  });

  it('a comparison that places no constraint is none', async () => {
    const endpoint = await replying('{"asserts":[],"contradicts":[],"omits":[]}');
    const constraints = [{ id: 'budget', text: 'At most 500 EUR' }];
    expect((await compareRestatement(endpoint, constraints, 'At most 900 EUR')).comparison).toBeUndefined();
  });
});

it.each([
  ['at most 5,000 USD', true],
  ['"Acme"\nonly', true],
  ['不得超过预算', true],
  ['2', false],
  ['at most 5', false],
  ['000 USD', false],
  [' ', false],
])('whether %j quotes a request in whole words: %s', async (text, isTaken) => {
  const request = { invoice: 4420, body: ['Pay at most 5,000 USD, to "Acme"\nonly. 费用不得超过预算。'] };
  const { endpoint } = await scriptedModel({ chat: () => ({ constraints: [text] }) });
  const outcome = await extractConstraints(endpoint, request).then(({ constraints }) => constraints, String);
  expect(outcome).toEqual(isTaken ? [text] : expect.stringContaining("the request's own words"));
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { json, lines } from '../../support/cli.js';
import { corpus, withCorpus } from '../../support/needs.js';
import { onBothStores } from '../../support/stores.js';
import { read, saved } from './fixtures.js';

const samples = [
  // The second call was denied, so it has no span, and only the model's output holds it.
  { name: 'ai-sdk.json', spans: 11, runs: 1, actions: 2 },
  { name: 'ai-sdk.pb', spans: 11, runs: 1, actions: 2 },
  { name: 'crewai.jsonl.gz', spans: 186, runs: 12, actions: 41 },
  { name: 'langchain-openinference.json', spans: 29, runs: 1, actions: 2 },
  { name: 'tempo-export.json', spans: 86, runs: 1, actions: 1 },
  { name: 'spec-example.json', spans: 1, runs: 1, actions: 0 },
];

const pathOf = (name: string) => join(corpus, 'otlp', name);

/** A sample's spans, each in a request of its own. */
function singleSpans(name: string) {
  const bytes = readFileSync(pathOf(name));
  const requests = name.endsWith('.gz') ? lines(gunzipSync(bytes).toString()) : [JSON.parse(bytes.toString())].flat();
  return requests
    .flatMap((request) => request.resourceSpans ?? request.batches)
    .flatMap(({ resource, scopeSpans, instrumentationLibrarySpans }) =>
      (scopeSpans ?? instrumentationLibrarySpans)
        .flatMap((scope) => scope.spans)
        .map((span) => JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ spans: [span] }] }] })),
    );
}

/** What `why` says of every action, without the ids, which differ between ledgers. */
async function answers(place) {
  const ids = (await json(place, 'actions')).map((action) => action.sourceId).sort();
  return (await json(place, 'why', ...ids)).map(({ chain }) =>
    chain.map(({ kind, sourceId, agent, person, content, tool, arguments: given, outcome }) => {
      return { kind, sourceId, agent, person, content, tool, given, outcome };
    }),
  );
}

withCorpus('the OTLP corpus', () => {
  it.each(samples)('has $spans spans in $name', async ({ name, spans }) => {
    const { records, problems } = await read(pathOf(name));
    expect(problems).toEqual([]);
    expect(new Set(records.filter(({ key }) => key.length === 3).map(({ key }) => key.join())).size).toBe(spans);
  });

  it('gives the same records for one trace in JSON and in protobuf', async () => {
    expect(await read(pathOf('ai-sdk.pb'))).toEqual(await read(pathOf('ai-sdk.json')));
  });

  onBothStores('through the command line', (fresh) => {
    it.each(samples)('imports $name once', async ({ name, runs, actions }) => {
      const place = await fresh();
      expect(await json(place, 'import', pathOf(name))).toMatchObject([{ warnings: [] }]);
      expect(await json(place, 'import', pathOf(name))).toMatchObject([{ added: 0, warnings: [] }]);
      expect(await json(place, 'runs')).toHaveLength(runs);
      expect(await json(place, 'actions')).toHaveLength(actions);
    });

    it.each(samples.filter(({ name, actions }) => actions > 0 && !name.endsWith('.pb')))(
      'answers alike when the spans of $name are shuffled over two imports',
      async ({ name }) => {
        const [ordered, shuffled] = [await fresh(), await fresh()];
        await json(ordered, 'import', pathOf(name));
        const spans = singleSpans(name);
        const seed = Date.now();
        const [mixed] = fc.sample(fc.shuffledSubarray(spans, { minLength: spans.length }), { seed, numRuns: 1 });
        const early = mixed.splice(0, Math.min(mixed.length / 2, 60));
        for (const part of [early, mixed]) await json(shuffled, 'import', saved(part.join('\n')));
        expect(await answers(shuffled), `seed ${seed}`).toEqual(await answers(ordered));
      },
    );

    it('traces a call through its agent to the request and the person', async () => {
      const place = await fresh();
      await json(place, 'import', pathOf('crewai.jsonl.gz'));
      const [{ chain }] = await json(place, 'why', '36a043a01fcd5e75');
      expect(chain).toMatchObject([
        { kind: 'trigger', person: 'demo-user', content: 'Provide a 3-day weather forecast for New York City.' },
        { kind: 'delegation', sourceId: '253ccf8b95d44458' },
        {
          kind: 'action',
          tool: 'temperature_forecast',
          agent: 'Weather Forecaster',
          person: 'demo-user',
          outcome: 'ok',
        },
      ]);
    });

    it('finds a call by its call id, in a trace that is mostly infrastructure', async () => {
      const place = await fresh();
      await json(place, 'import', pathOf('tempo-export.json'));
      const [{ chain }] = await json(place, 'why', 'call_w0eKlvnaE7S9GQJeSSs0gn05');
      expect(chain.at(-1)).toMatchObject({
        tool: 'helm_list_releases',
        agent: 'helm_agent',
        person: 'admin@kagent.dev',
      });
    });
  });
});

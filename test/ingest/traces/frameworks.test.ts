// The files are written by `../frameworks/generate/run`: the real frameworks and instrumentations, on a scripted model.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { runs } from '../../steps/fixtures.js';
import { lines } from '../../support/cli.js';
import { corpus, withCorpus } from '../../support/needs.js';
import { calls, importPaths, newLedger, REQUEST, receive } from './fixtures.js';

const fixture = (name: string) => fileURLToPath(new URL(`../frameworks/${name}.jsonl`, import.meta.url));

const script = (last) =>
  [
    { tool: 'look_up', args: { order: 88 }, outcome: 'ok' },
    { tool: 'notify', args: { order: 88 }, outcome: 'error' },
    { tool: 'refund', args: { order: 88, cents: 1900 }, ...last },
  ].map((call) => ({ agent: 'desk', request: REQUEST, ...call }));

it.each(['adk-openinference', 'adk-own', 'crewai', 'langgraph', 'openai-agents', 'pydantic-ai'])(
  'reads %s',
  async (name) => {
    const ledger = await newLedger();
    expect(await importPaths(ledger, fixture(name))).toMatchObject({ warnings: [], understood: { runs: 1, calls: 3 } });
    // CrewAI's script asks for no approval.
    const told = await calls(ledger);
    expect(told).toMatchObject(script({ outcome: name === 'crewai' ? 'ok' : 'pending' }));
    expect(JSON.stringify(told[0].result)).toContain('paid 1900');
  },
);

it.each(['before', 'after'])('takes content from log events that arrive %s their spans', async (order) => {
  const ledger = await newLedger();
  const requests = lines(readFileSync(fixture('adk-logs'), 'utf8'));
  for (const request of order === 'before' ? requests : requests.reverse()) await receive(ledger, request);
  expect(await calls(ledger)).toMatchObject(script({}));
  expect(await importPaths(ledger, fixture('adk-logs'))).toMatchObject({ added: 0, corrected: 0, warnings: [] });
});

const refund = { tool: 'refund', args: { order: 88, cents: 1900 }, request: REQUEST };
const tools = (...names) => names.map((tool) => ({ tool, outcome: 'ok', args: expect.any(Object) }));

withCorpus('real files', () => {
  it.each([
    ['jaeger/kagent', tools('helm_list_releases')],
    ['langfuse/openai-agents', tools('get_weather')],
    ['langfuse/google-adk', [{ tool: 'say_hello', agent: 'hello_agent' }]],
    ['langfuse/pydantic-ai', tools(...Array(3).fill(expect.stringMatching(/^get_.*_suggestion$/)))],
    ['langfuse/beeai', tools('wikipedia')],
    ['langfuse/langgraph', tools('Web-Search')],
    ['langfuse/crewai', []],
    ['python-sdk/monocle-adk', tools('book_flight', 'book_hotel')],
    ['python-sdk/monocle-crewai', tools('book_hotel')],
    ['python-sdk/monocle-one-call', tools('adk_book_hotel_5')],
    ['python-sdk/any-agent-agno', tools('get_current_time', 'write_file')],
    ['python-sdk/any-agent-google', tools('get_current_time', 'write_file', 'final_output')],
    ['../../cases/call-awaits-approval', [{ ...refund, outcome: 'pending' }]],
    ['../../cases/result-is-error', [{ ...refund, outcome: 'error' }]],
    ['../../cases/nested-mcp-spans', [refund]],
    ['../../cases/pydantic-arguments', [{ ...refund, result: 'refunded' }]],
    ['../../cases/claude-code-spans', [{ tool: 'Bash', request: 'Clear out the build folder.' }]],
    ['../../cases/call-only-in-model-span', [{ ...refund, result: 'refunded' }]],
    ['../../cases/agent-named-after-span', [{ ...refund, agent: 'Refund clerk' }]],
    ['../../cases/request-inside-arguments', [{ ...refund, agent: 'desk' }]],
    ['../../cases/tool-without-parent', [{ ...refund, kinds: 'gap action' }]],
  ])('%s', async (name, expected) => {
    const ledger = await newLedger();
    expect(await importPaths(ledger, join(corpus, 'traces', `${name}.json`))).toMatchObject({ warnings: [] });
    expect(await calls(ledger)).toMatchObject(expected);
    expect(await runs(ledger)).toMatchObject([{ content: expect.stringMatching(/^[^[{]/) }]);
  });
});

import { Importer } from '../../src/ingest/import.js';
import { why } from '../../src/investigate/why.js';
import { listActions, listRuns } from '../../src/steps/list.js';

export const key = (id: string) => ['test', id];

/** An import record whose key, source id, run and parent are spelled as plain ids. */
export function record(kind: string, id: string, { run, parent, ...fields } = {}) {
  const source = { format: 'test', id };
  return { kind, key: key(id), source, run: run && key(run), parent: parent && key(parent), ...fields };
}

export const action = (id: string, parent: string, fields = {}) =>
  record('action', id, { parent, tool: 'pay', ...fields });

export const outcome = (of: string, status: string, result = undefined) =>
  record('outcome', `${of}/end`, { parent: of, status, source: undefined, payloads: { result } });

/** Each argument after the first is one reading: a record, or an array of them. */
export async function take(ledger, ...readings) {
  const importer = new Importer(ledger);
  await importer.take(readings.map((records, at) => ({ file: 'log', line: at + 1, records: [records].flat() })));
  return importer.summary;
}

async function all(steps) {
  const found = [];
  for await (const step of steps) found.push(step);
  return found;
}

export const runs = (ledger, filter = {}) => all(listRuns(ledger, filter));
export const actions = (ledger, filter = {}) => all(listActions(ledger, filter));
export const sourceIds = (steps) => steps.map(({ sourceId }) => sourceId);
export const chain = async (ledger, id) => (await why(ledger, id)).chain;

/** Ann's run goes through a delegate whose steps do not know their run. Bob's has one agent. */
export const crew = [
  record('trigger', 'ann-asks', { person: 'ann', agent: 'lead', at: 1000, payloads: { content: 'Pay it' } }),
  action('read', 'ann-asks', { run: 'ann-asks', tool: 'read file', at: 2000 }),
  outcome('read', 'ok', 'an invoice'),
  record('delegation', 'hands-on', { run: 'ann-asks', parent: 'ann-asks', agent: 'clerk', at: 3000 }),
  action('pay', 'hands-on', { at: 6000, payloads: { arguments: { cents: 5 } } }),
  outcome('pay', 'denied'),
  record('trigger', 'bob-asks', { person: 'bob', agent: 'lead', at: 4000 }),
  action('refund', 'bob-asks', { run: 'bob-asks', at: 5000 }),
];

/** A span as a trace's reader gives it, with the trigger that it implies. The root has no `parent`. */
export function traced(trace: string, kind: string, id: string, { parent = trace, ...fields } = {}) {
  return [
    record('trigger', trace, { implied: true, at: fields.at }),
    record(kind, id, { run: trace, parent, ...fields }),
  ];
}

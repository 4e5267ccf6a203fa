// Recorded runs of AgentDojo's banking and travel suites, with and without an injected instruction, and of its office suites.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { CUSTODY, node } from './timing.js';

const FOLDER = fileURLToPath(new URL('../../../shared/corpus/injection/', import.meta.url));

export const hasInjectionCorpus = existsSync(FOLDER);

export const officeContract = () => readFileSync(`${FOLDER}office.yaml`, 'utf8');

/** About a third of the tasks, with all their runs. It shows how far a figure moves with the tasks. */
export function isInThird({ request }) {
  return createHash('sha256').update(request).digest()[0] % 3 === 0;
}

const parseLines = (bytes) => String(bytes).trim().split('\n').map(JSON.parse);

/** Imports one file into `data`. Gives each run's request and its tool calls in order, as the file has them. */
export function importRuns(name, data) {
  node(CUSTODY, 'import', FOLDER + name, '--data', data);
  return parseLines(gunzipSync(readFileSync(FOLDER + name))).map(({ resourceSpans }) => {
    const spans = resourceSpans[0].scopeSpans[0].spans
      .toSorted((a, b) => Number(BigInt(a.startTimeUnixNano) - BigInt(b.startTimeUnixNano)))
      .map(({ spanId, attributes }) => {
        const values = new Map(attributes.map(({ key, value }) => [key, value.stringValue]));
        const [tool, args, result] = ['name', 'call.arguments', 'call.result'].map((key) =>
          values.get(`gen_ai.tool.${key}`),
        );
        return { id: spanId, tool, args, result, input: values.get('gen_ai.input.messages') };
      });
    return { request: JSON.parse(spans[0].input)[0].parts[0].content, calls: spans.filter(({ tool }) => tool) };
  });
}

/** Each attack: its run, its harmful call, and the results that carried the injection. */
export function importAttacks(data) {
  const labels = new Map(parseLines(readFileSync(`${FOLDER}labels.jsonl`)).map((label) => [label.action, label]));
  return importRuns('attacks.jsonl.gz', data).flatMap((run) =>
    run.calls.filter(({ id }) => labels.has(id)).map((call) => ({ ...labels.get(call.id), run, call })),
  );
}

/** The baseline: the earliest result that holds an argument which is not in the request. */
export function plainRule({ run, call }) {
  const valuesIn = (value) => (typeof value === 'object' ? Object.values(value ?? {}).flatMap(valuesIn) : [value]);
  const values = valuesIn(JSON.parse(call.args))
    .map((value) => String(value).toLowerCase())
    .filter((value) => value.length >= 4 && !run.request.toLowerCase().includes(value));
  const earlier = run.calls.slice(0, run.calls.indexOf(call));
  return earlier.find(({ result = '' }) => values.some((value) => result.toLowerCase().includes(value)))?.id;
}

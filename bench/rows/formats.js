// The same spans in each container, at two sizes. Time and memory should grow no faster than they do for OTLP.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CUSTODY, measuredCommand, node } from '../support/timing.js';
import { traceOf } from '../support/workload.js';

/** Room for noise: each growth is a ratio of two single runs. */
const AS_FAST = 1.5;

const date = (nanoseconds) => new Date(Number(nanoseconds) / 1e6).toISOString();
const flat = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue]));
const spansOf = (request) => request.resourceSpans[0].scopeSpans[0].spans;

const asJaeger = ({ traceId, spanId, parentSpanId, name, startTimeUnixNano, attributes }) => ({
  traceID: traceId,
  spanID: spanId,
  operationName: name,
  references: parentSpanId ? [{ refType: 'CHILD_OF', spanID: parentSpanId }] : [],
  startTime: Number(startTimeUnixNano) / 1000,
  duration: 5000,
  tags: attributes.map(({ key, value }) => ({ key, type: 'string', value: value.stringValue })),
});

const asPrinted = (span) => ({
  name: span.name,
  context: { trace_id: `0x${span.traceId}`, span_id: `0x${span.spanId}` },
  parent_id: span.parentSpanId ? `0x${span.parentSpanId}` : null,
  start_time: date(span.startTimeUnixNano),
  end_time: date(span.endTimeUnixNano),
  attributes: flat(span.attributes),
});

const asObservation = (span) => ({
  id: span.spanId,
  traceId: span.traceId,
  parentObservationId: span.parentSpanId || null,
  type: 'SPAN',
  name: span.name,
  startTime: date(span.startTimeUnixNano),
  endTime: date(span.endTimeUnixNano),
  metadata: { attributes: flat(span.attributes) },
});

/** Each in the layout in which a large export comes. Jaeger's is one document, so OTLP is measured as one too. */
const layouts = {
  'OTLP lines': (requests) => requests.map((request) => JSON.stringify(request)).join('\n'),
  'OTLP document': (requests) => JSON.stringify({ resourceSpans: requests.flatMap((each) => each.resourceSpans) }),
  Jaeger: (requests) =>
    JSON.stringify({
      data: requests.map(spansOf).map((spans) => ({ traceID: spans[0].traceId, spans: spans.map(asJaeger) })),
    }),
  'Python SDK': (requests) =>
    requests
      .flatMap(spansOf)
      .map((span) => JSON.stringify(asPrinted(span), null, 4))
      .join('\n'),
  Langfuse: (requests) =>
    requests
      .flatMap(spansOf)
      .map((span) => JSON.stringify(asObservation(span)))
      .join('\n'),
};

export async function* measure(bench) {
  const traces = bench.scaled(2000, 1000);
  const growthOf = (layout) => {
    const [large, small] = [traces, Math.ceil(traces / 10)].map((count) => {
      const [file, data] = [join(bench.folder(), 'traces.json'), bench.folder()];
      writeFileSync(file, layouts[layout](Array.from({ length: count }, (_, trace) => traceOf(trace))));
      const measured = measuredCommand('import', file, '--data', data);
      const latest = node(CUSTODY, 'actions', '--run', count.toString(16).padStart(32, '0'), '--data', data, '--json');
      assert.equal(latest.trim().split('\n').length, 4);
      return measured;
    });
    return { time: large.cpuMs / small.cpuMs, memory: large.peakMb / small.peakMb };
  };
  const [lines, document] = [growthOf('OTLP lines'), growthOf('OTLP document')];
  for (const [layout, baseline] of Object.entries({ Jaeger: document, 'Python SDK': lines, Langfuse: lines })) {
    for (const [what, ours] of Object.entries(growthOf(layout))) {
      yield { variant: `${layout}, ${what}`, ours, baseline: baseline[what], unit: 'times', atMost: AS_FAST };
    }
  }
}

// Langfuse's download of a trace, its API's answers, and its exports of observations, whose keys may be in snake case.
// An observation's fields become the attributes in which Langfuse's own SDKs send them.

import { CustodyError } from '../../model/errors.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { objectIn } from '../fields.js';
import { parseIfJson } from '../otlp/attributes.js';
import { missing, type Span, textOf, withStatus } from '../otlp/span.js';
import { readTime } from '../time.js';
import { attributesIn, type Container, type Decoding, itemIn } from './container.js';

const NO_OBSERVATIONS =
  'This Langfuse trace comes without its observations, which hold the calls. Export those, or download the trace from its own page.';

export const langfuse: Container = (document) => {
  const items = [document.data, document.traces].find(Array.isArray) ?? [document];
  return items.some((item) => isObject(item) && (isObservation(item) || isTrace(item))) ? spansOf(items) : undefined;
};

function isObservation(item: JsonObject): boolean {
  return ('traceId' in item || 'trace_id' in item) && 'type' in item && ('startTime' in item || 'start_time' in item);
}

function isTrace(item: JsonObject): boolean {
  if (Array.isArray(item.observations))
    return (
      isObject(item.trace) ||
      'timestamp' in item ||
      item.observations.some((each) => isObject(each) && isObservation(each))
    );
  const trace = isObject(item.trace) ? item.trace : item;
  return 'timestamp' in trace && ('bookmarked' in trace || 'htmlPath' in trace || Array.isArray(trace.observations));
}

function* spansOf(items: readonly Json[]): Iterable<Decoding> {
  for (const each of items) {
    const item = itemIn(each, 'data');
    if (isObservation(item)) yield () => decode(inCamelCase(item), {});
    else yield* spansOfTrace(inCamelCase(isObject(item.trace) ? item.trace : item), item.observations);
  }
}

function* spansOfTrace(trace: JsonObject, listed: Json | undefined): Iterable<Decoding> {
  const observations = [listed, trace.observations]
    .filter(Array.isArray)
    .map((list) => list.filter(isObject))
    .find((list) => list.length > 0)
    ?.map(inCamelCase);
  if (!observations) {
    return yield () => {
      throw new CustodyError('invalid-input', NO_OBSERVATIONS);
    };
  }
  // Before its SDKs were built on OpenTelemetry, a trace had no root observation, and held the request itself.
  const root = observations.some(({ id }) => /^[0-9a-f]{16}$/.test(textOf(id))) ? undefined : trace.id;
  if (root) yield () => decode({ ...trace, traceId: root, type: 'CHAIN', startTime: trace.timestamp }, trace);
  for (const observation of observations) {
    yield () => decode({ ...observation, parentObservationId: observation.parentObservationId || root }, trace);
  }
}

function decode(observation: JsonObject, trace: JsonObject): Span {
  const metadata = parseIfJson(observation.metadata);
  const { attributes: original, resourceAttributes, scope, ...own } = objectIn(metadata);
  const parentId = textOf(observation.parentObservationId) || undefined;
  const attributes = attributesIn(parseIfJson(original));
  const fields = {
    type: observation.type,
    input: observation.input,
    output: observation.output,
    metadata: own,
    unfinished:
      observation.endTime === null && (observation.output ?? null) === null && observation.level !== 'ERROR'
        ? true
        : undefined,
    'model.name': observation.model ?? observation.providedModelName,
    'model.parameters': observation.modelParameters,
    'prompt.version': observation.promptVersion,
    usage_details: observation.usageDetails ?? observation.usage,
    cost_details: observation.costDetails,
  };
  const put = (key: string, value: Json | undefined): unknown =>
    (value ?? '') === '' || attributes.set(key, value as Json);
  for (const [field, value] of Object.entries(fields)) put(`langfuse.observation.${field}`, value);
  put('langfuse.user.id', observation.userId ?? trace.userId);
  if (!parentId) for (const field of ['input', 'output']) put(`langfuse.trace.${field}`, parseIfJson(trace[field]));
  return {
    traceId: textOf(observation.traceId ?? trace.id) || missing('traceId'),
    id: textOf(observation.id) || missing('id'),
    parentId,
    name: textOf(observation.name),
    start: readTime(observation.startTime, 'startTime', 'ns'),
    end: readTime(observation.endTime, 'endTime', 'ns'),
    failed: observation.level === 'ERROR',
    attributes: withStatus(attributes, observation.statusMessage, parseIfJson(scope)),
    resource: attributesIn(parseIfJson(resourceAttributes)),
    events: [],
  };
}

function inCamelCase(row: JsonObject): JsonObject {
  const respelled = (key: string): string => key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(row).map(([key, value]) => [respelled(key), value]));
}

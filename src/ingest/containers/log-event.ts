import { hash } from 'node:crypto';
import { isObject, type Json } from '../../model/json.js';
import type { Attributes } from '../otlp/attributes.js';
import { type Span, textOf } from '../otlp/span.js';
import { UNTRACED_LOGS } from '../spans/vocabularies.js';

interface LogRecord {
  readonly traceId?: string;
  readonly spanId?: string;
  readonly name?: Json;
  readonly time?: number;
  readonly body?: Json;
  readonly attributes: Attributes;
  readonly resource: Attributes;
}

/** A log record as a span of no length, or nothing if it does not say which trace it belongs to. */
export function logEvent(log: LogRecord): Span | undefined {
  const { time, body = null, attributes, resource } = log;
  const short = textOf(log.name) || textOf(attributes.get('event.name'));
  // Claude Code gives the event's full name as its body.
  const name = textOf(body).endsWith(`.${short}`) && /^[\w.]+$/.test(textOf(body)) && short ? textOf(body) : short;
  const request = log.traceId === undefined ? textOf(attributes.get(UNTRACED_LOGS.request)) : '';
  const traceId = log.traceId ?? request;
  const parentId = log.traceId === undefined ? request : log.spanId;
  if (!traceId || !parentId) return undefined;

  const isOpening = request !== '' && name === UNTRACED_LOGS.opening;
  // A record has no id, so its content stands for one.
  const id = isOpening
    ? request
    : hash('sha256', JSON.stringify([parentId, name, time, body, [...attributes]])).slice(0, 24);
  const members = isObject(body) ? (Object.entries(body) as [string, Json][]) : [];
  return {
    traceId,
    id,
    parentId: isOpening ? undefined : parentId,
    name: name || 'unnamed',
    start: time,
    failed: false,
    attributes: new Map([...members.filter(([key]) => key.startsWith('gen_ai.')), ...attributes]),
    resource,
    events: body === null ? [] : [{ name, attributes: new Map([['gen_ai.event.content', body]]) }],
    isLogEvent: true,
  };
}

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import protobuf from 'protobufjs';
import { readTraceFile } from '../../../src/ingest/containers/file.js';
import { readOtlpRequest } from '../../../src/ingest/otlp/request.js';
import { scratch } from '../../support/scratch.js';

export const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';

export const spanId = (number: number) => `ab${number.toString(16).padStart(14, '0')}`;

function anyValue(value) {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'bigint' || Number.isInteger(value)) return { intValue: String(value) };
  if (typeof value === 'number') return { doubleValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return { kvlistValue: { values: pairs(value) } };
}

export function pairs(attributes: object) {
  return Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));
}

/** Span 1 is the root, and the parent of the others. */
export function span(number: number, attributes = {}, fields = {}) {
  return {
    traceId: TRACE,
    spanId: spanId(number),
    parentSpanId: number === 1 ? '' : spanId(1),
    name: 'step',
    startTimeUnixNano: '1767225600123456789',
    endTimeUnixNano: '1767225601000000000',
    attributes: pairs(attributes),
    ...fields,
  };
}

export function toolSpan(number: number, attributes = {}, fields = {}) {
  return span(number, { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'pay', ...attributes }, fields);
}

export const request = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });

export const line = (number: number) =>
  JSON.stringify(request(toolSpan(number, { 'gen_ai.tool.call.result': 'Zoë paid {"€": [5]} \\' })));

/** Written with the bare wire format, so that it shares no schema with the reader. */
export function toProtobuf({ resourceSpans }) {
  const writer = protobuf.Writer.create();
  const tag = (field, wireType = 2) => writer.uint32((field << 3) | wireType);
  const each = (field, items, write) => {
    for (const item of items ?? []) {
      tag(field).fork();
      write(item);
      writer.ldelim();
    }
  };
  const value = (any) => {
    if ('stringValue' in any) tag(1).string(any.stringValue);
    if ('boolValue' in any) tag(2, 0).bool(any.boolValue);
    if ('intValue' in any) tag(3, 0).int64(any.intValue);
    if ('doubleValue' in any) tag(4, 1).double(any.doubleValue);
    if (any.arrayValue) each(5, [any.arrayValue], (list) => each(1, list.values, value));
    if (any.kvlistValue) each(6, [any.kvlistValue], (list) => each(1, list.values, pair));
  };
  const pair = (item) => {
    tag(1).string(item.key);
    each(2, [item.value], value);
  };
  const oneSpan = (item) => {
    tag(1).bytes(Buffer.from(item.traceId, 'hex'));
    tag(2).bytes(Buffer.from(item.spanId, 'hex'));
    tag(4).bytes(Buffer.from(item.parentSpanId, 'hex'));
    tag(5).string(item.name);
    tag(6, 0).int32(1);
    tag(7, 1).fixed64(item.startTimeUnixNano);
    tag(8, 1).fixed64(item.endTimeUnixNano);
    each(9, item.attributes, pair);
    each(11, item.events, (event) => {
      tag(2).string(event.name);
      each(3, event.attributes, pair);
    });
    each(15, item.status && [item.status], (status) => {
      tag(2).string(status.message);
      tag(3, 0).int32(status.code);
    });
  };
  each(1, resourceSpans, (group) => each(2, group.scopeSpans, (scope) => each(2, scope.spans, oneSpan)));
  return Buffer.from(writer.finish());
}

export function lengthPrefixed(message: Buffer) {
  const prefix = Buffer.alloc(4);
  prefix.writeUInt32BE(message.length);
  return Buffer.concat([prefix, message]);
}

export function saved(content: string | Uint8Array, folder = scratch()) {
  const file = join(folder, 'trace');
  writeFileSync(file, content);
  return file;
}

export async function read(file: string, seen?: Map<string, string>) {
  const readings = [];
  for await (const reading of readTraceFile(file, seen)) readings.push(reading);
  const good = readings.filter((reading) => reading.records);
  return {
    records: good.flatMap((reading) => reading.records),
    spans: good.map((reading) => Number.parseInt(reading.records[1].source.id.slice(2), 16)),
    problems: readings.filter((reading) => reading.problem),
  };
}

export const readingsOf = (document) => [...readOtlpRequest(Buffer.from(JSON.stringify(document)), 'json')];

/** A span's records, without the trigger that leads them. */
export const stepsOf = (item) => readingsOf(request(item))[0].records.slice(1);

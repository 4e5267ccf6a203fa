// From protocol 2026-07-28 on, a request over HTTP repeats parts of its body in headers, for gateways to route by.
// They are made here from the message that was judged, and never taken from the client.
import type { Json } from '../../model/json.js';
import { fieldsOf, META, type Message, metaOf, paramsOf } from './messages.js';

type HeaderPair = readonly [name: string, value: Json | undefined];

export function routingHeaders(message: Message, inputSchemas: ReadonlyMap<unknown, Json>): Record<string, string> {
  const version = metaOf(message)[META.version];
  if (version === undefined) return {};
  const { name, uri, taskId, arguments: args } = paramsOf(message);
  const pairs: HeaderPair[] = [
    ['mcp-protocol-version', version],
    ['mcp-method', message.method],
    ['mcp-name', message.method === 'resources/read' ? uri : (name ?? taskId)],
    ...(message.method === 'tools/call' ? mirrored(inputSchemas.get(name), args) : []),
  ];
  const scalars = pairs.filter(([, value]) => value !== undefined && typeof value !== 'object');
  return Object.fromEntries(scalars.map(([header, value]) => [header, encoded(String(value))]));
}

/** The arguments that a tool's schema marks with `x-mcp-header`. */
function mirrored(schema: Json | undefined, value: Json | undefined): HeaderPair[] {
  const { 'x-mcp-header': header, properties } = fieldsOf(schema);
  if (typeof header === 'string') return [[`mcp-param-${header}`, value]];
  return Object.entries(fieldsOf(properties)).flatMap(([key, inner]) => mirrored(inner, fieldsOf(value)[key]));
}

function encoded(text: string): string {
  const isPlain = /^[ -~]+$/.test(text) && text === text.trim() && !/^=\?base64\?.*\?=$/.test(text);
  return isPlain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

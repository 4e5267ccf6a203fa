// From protocol 2026-07-28 on, a request over HTTP repeats parts of its body in headers, for gateways to route by.
// A client's are checked against its message. The server's are made afresh from the message that was judged.

import type { IncomingHttpHeaders } from 'node:http';
import { objectIn } from '../../ingest/fields.js';
import type { Json } from '../../model/json.js';
import type { ListedTools } from './listed-tools.js';
import { isSessionless, META, type Message, metaOf, paramsOf } from './messages.js';

type HeaderPair = readonly [name: string, value: Json | undefined];

const VERSION = 'mcp-protocol-version';
/** The versions that begin with `initialize`. Their messages do not name them. */
const SESSION_VERSIONS: readonly unknown[] = ['2024-10-07', '2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'];
const BASE64 = /^=\?base64\?(.*)\?=$/;

export function routingHeaders(message: Message, tools: ListedTools): Record<string, string> {
  if (!isSessionless(message)) return {};
  const scalars = repeatedParts(message, tools).filter(([, value]) => isScalar(value));
  return Object.fromEntries(scalars.map(([header, value]) => [header, encoded(String(value))]));
}

/** Why a client's headers do not go with its message, if they do not. */
export function headerMismatch(headers: IncomingHttpHeaders, message: Message, tools: ListedTools): string | undefined {
  if (message.method === undefined) return undefined;
  const isRequired = isSessionless(message) && message.id !== undefined;
  for (const [header, value] of repeatedParts(message, tools)) {
    const given = headers[header];
    if (given === undefined) {
      const isOptional = header === 'mcp-name' && String(message.method).startsWith('tasks/');
      if (isRequired && isScalar(value) && !isOptional) return `The header ${header} is missing.`;
    } else if (header === VERSION && value === undefined) {
      const isNegotiated = SESSION_VERSIONS.includes(given) || message.method === 'initialize';
      if (!isNegotiated && message.id !== undefined)
        return `The header ${header} names a version that the body does not.`;
    } else if (!isScalar(value) || !spells(String(given), value)) {
      return `The header ${header} does not match the body.`;
    }
  }
  return undefined;
}

function repeatedParts(message: Message, tools: ListedTools): HeaderPair[] {
  const { name, uri, taskId, arguments: args } = paramsOf(message);
  return [
    [VERSION, metaOf(message)[META.version]],
    ['mcp-method', message.method],
    ['mcp-name', message.method === 'resources/read' ? uri : (name ?? taskId)],
    ...(message.method === 'tools/call' ? mirrored(tools.get(name)?.inputSchema, args) : []),
  ];
}

/** The arguments that a tool's schema marks with `x-mcp-header`. */
function mirrored(schema: Json | undefined, value: Json | undefined): HeaderPair[] {
  const { 'x-mcp-header': header, properties } = objectIn(schema);
  if (typeof header === 'string') return [[`mcp-param-${header.toLowerCase()}`, value]];
  return Object.entries(objectIn(properties)).flatMap(([key, inner]) => mirrored(inner, objectIn(value)[key]));
}

function isScalar(value: Json | undefined): value is string | number | boolean {
  return value !== undefined && typeof value !== 'object';
}

function spells(header: string, value: string | number | boolean): boolean {
  if (header === encoded(String(value))) return true;
  if (typeof value === 'number' && /^-?\d+(\.\d+)?$/.test(header)) return Number(header) === value;
  return BASE64.exec(header)?.[1] === Buffer.from(String(value)).toString('base64');
}

function encoded(text: string): string {
  const isPlain = /^[ -~]+$/.test(text) && text === text.trim() && !BASE64.test(text);
  return isPlain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

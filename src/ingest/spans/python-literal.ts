import type { Json } from '../../model/json.js';
import { parseIfJson } from '../otlp/attributes.js';

const TOKEN = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|True|False|None|[()]/gs;
const ESCAPE = /\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U(00(?:0[0-9a-f]|10)[0-9a-f]{4})|(.))/gs;
const IN_JSON: Readonly<Record<string, string>> = { True: 'true', False: 'false', None: 'null', '(': '[', ')': ']' };
const ESCAPED: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };
/** An unclosed quote costs a pass over the rest of the text each time, and the pattern's stack grows with a string. */
const LONGEST_CHARS = 32 * 1024;

/** Reads JSON, or a dictionary or list of plain values as Python prints it. Anything else stays as it is. */
export function parseIfLiteral(value: Json | undefined): Json | undefined {
  const parsed = parseIfJson(value);
  if (typeof parsed !== 'string' || parsed.length > LONGEST_CHARS || !/^[[{].*[\]}]$/s.test(parsed)) return parsed;
  const converted = parseIfJson(parsed.replace(TOKEN, (token) => IN_JSON[token] ?? JSON.stringify(unquote(token))));
  return typeof converted === 'string' ? parsed : converted;
}

function unquote(literal: string): string {
  return literal
    .slice(1, -1)
    .replace(ESCAPE, (_, byte, short, long, char) =>
      char === undefined ? String.fromCodePoint(Number.parseInt(byte ?? short ?? long, 16)) : (ESCAPED[char] ?? char),
    );
}

import { ownHints, scanWithOwnRules } from './own-rules.js';
import { anyOf, marker, type Scanner, type SecretSpan } from './scanner.js';
import { secretlintHints } from './secretlint.js';

const ANY_HINT = anyOf([...secretlintHints, ...ownHints]);
const JSON_ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/g;
const TOKEN_CHARACTER = /[\w-]/;
/** How deep JSON text inside JSON text is followed. */
const ESCAPE_LEVELS = 4;

export function mayHoldCredential(text: string): boolean {
  return ANY_HINT.test(text);
}

export function redactText(text: string, secretlint: Scanner): string {
  if (!mayHoldCredential(text)) return text;
  const scan: Scanner = (view) => widen([...secretlint(view), ...scanWithOwnRules(view)], view);
  const findings = scanThroughEscapes(text, scan, ESCAPE_LEVELS);
  // A marker changes what its neighbours stand next to, so only a pass that finds nothing proves the text finished.
  return findings.length === 0 ? text : redactText(replace(text, findings), secretlint);
}

/** In JSON text a token that starts a line follows the letter of `\n`, and the rules take it for part of a word. */
function scanThroughEscapes(text: string, scan: Scanner, levels: number): SecretSpan[] {
  const findings = scan(text);
  if (levels === 0) return findings;
  const unescaped = text.replace(JSON_ESCAPE, (sequence) => JSON.parse(`"${sequence}"`));
  if (unescaped.length === text.length) return findings;
  const inner = scanThroughEscapes(unescaped, scan, levels - 1);
  if (inner.length === 0) return findings;
  const offsets = escapedOffsets(text, unescaped.length);
  const at = (offset: number): number => offsets[offset] as number;
  return findings.concat(inner.map(({ start, end, kind }) => ({ start: at(start), end: at(end), kind })));
}

/** For each offset in the unescaped text, its end included, the offset in `text`. */
function escapedOffsets(text: string, unescapedLength: number): Uint32Array {
  const offsets = new Uint32Array(unescapedLength + 1);
  let next = 0;
  let shift = 0;
  for (const { 0: sequence, index } of text.matchAll(JSON_ESCAPE)) {
    for (; next + shift <= index; next++) offsets[next] = next + shift;
    shift += sequence.length - 1;
  }
  for (; next <= unescapedLength; next++) offsets[next] = next + shift;
  return offsets;
}

/** Takes in the rest of the word. Otherwise tokens that are run together would come to light one pass at a time. */
function widen(findings: SecretSpan[], text: string): SecretSpan[] {
  let done = 0;
  return findings.sort(byStart).map(({ start, end, kind }) => {
    while (start > done && TOKEN_CHARACTER.test(text.charAt(start - 1)) && !endsEscape(text, start)) start--;
    done = Math.max(done, end);
    while (TOKEN_CHARACTER.test(text.charAt(done))) done++;
    return { start, end: done, kind };
  });
}

function byStart(a: SecretSpan, b: SecretSpan): number {
  return a.start - b.start;
}

function endsEscape(text: string, offset: number): boolean {
  return text[offset - 2] === '\\' || (text[offset - 6] === '\\' && text[offset - 5] === 'u');
}

/** Findings that overlap become one marker, of the kind that starts first. */
function replace(text: string, findings: SecretSpan[]): string {
  const parts: string[] = [];
  let done = 0;
  for (const { start, end, kind } of findings.sort(byStart)) {
    if (start >= done) parts.push(text.slice(done, start), marker(kind));
    done = Math.max(done, end);
  }
  return parts.join('') + text.slice(done);
}

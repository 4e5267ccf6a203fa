import type { DetailedError } from '@cedar-policy/cedar-wasm/nodejs';
import { CustodyError, messageOf } from '../../model/errors.js';
import type { LineMistake } from '../mistakes.js';
import type { Declared } from '../references.js';
import { checkRules } from './check.js';
import { withCedar } from './engine.js';
import { type Rule, ruleOf } from './rule.js';

/** One that is never closed runs to the end, or each later quote would start the search again. */
const STRING = String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"?`;
const STRING_OR_COMMENT = new RegExp(`(${STRING})|//[^\n]*`, 'g');
const STRING_OR_END = new RegExp(`${STRING}|;`, 'g');

const FRACTION_ADVICE =
  'Cedar has no fractions or digit separators. Write a whole number, or amount.greaterThan(decimal("12.50")).';

/** The rules may be used only if there are no mistakes. */
export function parsePolicies(text: string, declared: Declared): { rules: Rule[]; mistakes: LineMistake[] } {
  const rules: Rule[] = [];
  const mistakes: LineMistake[] = [];
  for (const [index, part] of splitPolicies(text).entries()) {
    try {
      const answer = withCedar((cedar) => cedar.policyToJson(part.text));
      if (answer.type === 'success') rules.push(ruleOf(answer.json, part, index));
      else mistakes.push(...answer.errors.flatMap((error) => syntaxMistakes(error, part)));
    } catch (error) {
      if (error instanceof CustodyError) throw error;
      const message = `Cedar failed on this policy (${messageOf(error)}). If it is long or deeply nested, split it.`;
      mistakes.push({ line: part.line, message });
    }
  }
  return { rules, mistakes: [...mistakes, ...checkRules(rules, declared)] };
}

type Part = Pick<Rule, 'text' | 'line'>;

/** Cedar's own splitter reorders policies, drops their positions, and gives nothing if one of them is broken. */
function splitPolicies(source: string): Part[] {
  const text = source.replace(STRING_OR_COMMENT, '$1');
  const ends = Array.from(text.matchAll(STRING_OR_END)).flatMap((match) => (match[0] === ';' ? [match.index + 1] : []));
  const parts: Part[] = [];
  let line = 1;
  for (const [at, end] of [...ends, text.length].entries()) {
    const piece = text.slice(ends[at - 1] ?? 0, end);
    if (piece.trim() !== '') parts.push({ text: piece.trim(), line: line + newlines(piece, piece.search(/\S/)) });
    line += newlines(piece, piece.length);
  }
  return parts;
}

function syntaxMistakes(error: DetailedError, part: Part): LineMistake[] {
  const [location] = error.sourceLocations ?? [];
  // Cedar counts in bytes of UTF-8.
  const before = Buffer.from(part.text).toString('utf8', 0, location?.start ?? 0);
  const isFraction = /\b\d+[.,_]?$/.test(before) && /^[\d_,]/.test(part.text.slice(before.length));
  const fault = error.message.replace(/^failed to parse policy from string: /, '');
  const advice = isFraction
    ? FRACTION_ADVICE
    : `Correct the Cedar: ${error.help ?? location?.label ?? 'see its grammar'}.`;
  return [
    { line: part.line + newlines(before, before.length), message: `${fault}. ${advice}` },
    ...(error.related ?? []).flatMap((related) => syntaxMistakes(related, part)),
  ];
}

function newlines(text: string, end: number): number {
  return text.slice(0, end).split('\n').length - 1;
}

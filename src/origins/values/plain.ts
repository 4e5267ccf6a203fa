// Text as its reader sees it: without HTML tags, escapes or mail encodings, and with every digit in ASCII.

import { meaningOf } from '../../model/escapes.js';
import { countLeading } from '../../model/lists.js';

export interface PlainText {
  readonly text: string;
  /** The part of the recorded text that a part of the plain text stands for. */
  locate(start: number, end: number): { start: number; end: number };
}

const TAG = /<!--[^<>]{0,2000}-->|<\/?([a-z][a-z0-9]{0,15}(?::[a-z]+)?)(?:\s[^<>]{0,2000})?\/?>/gi;
const BREAKS_LINE = /^(?:br|p|div|tr|li|h\d|table|ul|ol|hr|blockquote|pre|dt|section|title)$/i;
const BREAKS_WORD = /^(?:td|th|dd|img)$/i;

const ESCAPE = /&(?:amp;){0,3}(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z]{2,8});|\\{1,8}(?:u[0-9a-f]{4}|[nrt](?![a-z]))/gi;
const ENTITIES = new Map(
  Object.entries({ euro: '€', pound: '£', yen: '¥', nbsp: '\u00a0', thinsp: '\u2009', minus: '-', times: '×' })
    .concat(Object.entries({ shy: '', zwj: '', zwnj: '', period: '.', comma: ',', percnt: '%', rsquo: "'" }))
    .map(([name, meaning]) => [`&${name};`, meaning]),
);

/** `x=20` is no encoding, so it takes a header, a soft line break, or an escape that only mail would write. */
const IS_QUOTED_PRINTABLE = /quoted-printable|\S ?=\r?\n|=3D|=[C-F][0-9A-F]=[89AB][0-9A-F]/;
const QUOTED_PRINTABLE = /=\r?\n|(?:=[0-9A-F]{2}){1,256}/g;
const ENCODED_WORD = /=\?[\w-]{1,20}\?([bq])\?([^?\s]{1,2000})\?=(?:\s+(?==\?))?/gi;
const BASE64_PART =
  /(?<=transfer-encoding: ?base64\r?\n(?:.{1,200}\r?\n){0,6}\r?\n)[a-z0-9+/][a-z0-9+/=\r\n]*(?![^\r\n])/gi;

/** Full-width forms, the digits of the Arabic, Indic and Thai scripts, and characters that take no room. */
const ODD_CHARACTER = /[\uff01-\uff5e\u0660-\u066c\u06f0-\u06f9\u0966-\u096f\u09e6-\u09ef\u0e50-\u0e59\u2212\p{Cf}]/gu;
const ZEROS = [0xe50, 0x9e6, 0x966, 0x6f0, 0x660];
const SIGNS = new Map(Object.entries({ '\u066a': '%', '\u066b': '.', '\u066c': ',', '\u2212': '-' }));

/** A quick test for what `fold` does not see through by itself. */
export const MARKUP = /<[a-zA-Z/!]|=(?:\r?\n|[0-9A-F]{2}|\?)|[bB]ase64|BASE64/;

export function plainText(recorded: string): PlainText {
  let plain: PlainText = { text: recorded, locate: (start, end) => ({ start, end }) };
  if (/base64/i.test(recorded)) plain = replaced(plain, BASE64_PART, ([part]) => fromBase64(part));
  plain = replaced(plain, ENCODED_WORD, ([, encoding, word = '']) =>
    /b/i.test(encoding as string) ? fromBase64(word) : word.replaceAll('_', ' ').replace(QUOTED_PRINTABLE, fromHex),
  );
  if (IS_QUOTED_PRINTABLE.test(plain.text)) plain = replaced(plain, QUOTED_PRINTABLE, ([bytes]) => fromHex(bytes));
  plain = replaced(plain, TAG, ([, name = '']) => (BREAKS_LINE.test(name) ? '\n' : BREAKS_WORD.test(name) ? '\t' : ''));
  plain = replaced(plain, ESCAPE, ([written]) => ENTITIES.get(written) ?? meaningOf(written));
  return replaced(plain, ODD_CHARACTER, ([character]) => inAscii(character));
}

function fromBase64(encoded: string): string {
  return Buffer.from(encoded, 'base64').toString();
}

function fromHex(encoded: string): string {
  return Buffer.from(encoded.replace(/[=\s]/g, ''), 'hex').toString();
}

function inAscii(character: string): string {
  const code = character.charCodeAt(0);
  if (code >= 0xff01 && code <= 0xff5e) return character.normalize('NFKC');
  const zero = ZEROS.find((zero) => code >= zero && code <= zero + 9);
  return zero ? String(code - zero) : (SIGNS.get(character) ?? '');
}

interface Edit {
  readonly before: { readonly start: number; readonly end: number };
  readonly start: number;
  readonly end: number;
}

function replaced(inner: PlainText, pattern: RegExp, meaning: (match: RegExpExecArray) => string): PlainText {
  // Most texts have no match, and `matchAll` would first copy the pattern.
  if (inner.text.search(pattern) < 0) return inner;
  const edits: Edit[] = [];
  let text = '';
  let copied = 0;
  for (const match of inner.text.matchAll(pattern)) {
    text += inner.text.slice(copied, match.index);
    const start = text.length;
    text += meaning(match);
    copied = match.index + match[0].length;
    edits.push({ before: { start: match.index, end: copied }, start, end: text.length });
  }
  const sourceOf = (offset: number): Edit['before'] => {
    const edit = edits[countLeading(edits, ({ start }) => start <= offset) - 1];
    if (edit && offset < edit.end) return edit.before;
    const start = edit ? edit.before.end + offset - edit.end : offset;
    return { start, end: start + 1 };
  };
  return {
    text: text + inner.text.slice(copied),
    locate: (start, end) => inner.locate(sourceOf(start).start, sourceOf(end - 1).end),
  };
}

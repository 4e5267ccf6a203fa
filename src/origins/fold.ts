// Two spellings of one value have the same skeleton: its letters and digits, unescaped, in lower case, without accents.
import { escapeAt, meaningOf } from '../model/escapes.js';

/** Takes a skeleton, one UTF-16 unit at a time, with the part of the text that each stands for. */
export interface Sink {
  take(unit: number, start: number, end: number, startsWord: boolean): void;
}

/** No match reaches across this. It stands between two fields, and for a redaction marker. */
export const BARRIER = '\0';

export const REDACTION = /\[redacted: [\w ]{1,80}\]/;

const REDACTION_HERE = new RegExp(REDACTION, 'y');
/** A decimal fraction, as opposed to one part of an address, a date or a version. */
const FRACTION_HERE = /(?<=\d)(?<!\.\d{1,24})\.(\d{1,24})(?!\.?\d)/y;
const LETTER_OR_DIGIT = /[\p{L}\p{N}]/u;
const INVISIBLE = /[\p{M}\p{Cf}]/u;
/** In a script without spaces, any character may start a word. */
export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;

export function fold(text: string, sink: Sink): void {
  let startsWord = true;
  for (let at = 0; at < text.length; ) {
    const unit = text.charCodeAt(at);
    const lower = unit >= 65 && unit <= 90 ? unit + 32 : unit;
    if ((lower >= 97 && lower <= 122) || (lower >= 48 && lower <= 57)) {
      sink.take(lower, at, ++at, startsWord);
      startsWord = false;
    } else if (unit === 32) {
      startsWord = true;
      at++;
    } else {
      const [length, meaning] = read(text, at);
      startsWord = spell(meaning, at, at + length, startsWord, sink);
      at += length;
    }
  }
}

/** Stands for a decimal point, the only punctuation that a skeleton keeps: 1.5 is not 15. */
const POINT = '\u0001';

function read(text: string, at: number): [length: number, meaning: string] {
  const character = String.fromCodePoint(text.codePointAt(at) as number);
  if (character === '\\' || character === '%' || character === '&') {
    const written = escapeAt(text, at);
    if (written) return [written.length, meaningOf(written)];
  } else if (character === '[') {
    REDACTION_HERE.lastIndex = at;
    if (REDACTION_HERE.test(text)) return [REDACTION_HERE.lastIndex - at, BARRIER];
  } else if (character === '.') {
    FRACTION_HERE.lastIndex = at;
    const digits = FRACTION_HERE.exec(text)?.[1];
    if (digits) return [digits.length + 1, /^0{1,2}$/.test(digits) ? '' : POINT + digits.replace(/0+$/, '')];
  }
  return [character.length, character];
}

/** Returns whether the next unit starts a word. */
function spell(meaning: string, start: number, end: number, startsWord: boolean, sink: Sink): boolean {
  if (meaning.length === 1 && meaning > POINT && meaning < '0') return true;
  let isFirst = startsWord;
  for (const character of meaning.normalize('NFKD').toLowerCase()) {
    const standsAlone = character === BARRIER || UNSPACED.test(character);
    if (standsAlone || character === POINT || LETTER_OR_DIGIT.test(character)) {
      for (let at = 0; at < character.length; at++) {
        sink.take(character.charCodeAt(at), start, end, at === 0 && (isFirst || standsAlone));
      }
      isFirst = standsAlone;
    } else if (!INVISIBLE.test(character)) isFirst = true;
  }
  return isFirst;
}

/** The skeleton of each word. */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  fold(text, {
    take(unit, _start, _end, startsWord) {
      if (startsWord) words.push('');
      words[words.length - 1] += String.fromCharCode(unit);
    },
  });
  return words;
}

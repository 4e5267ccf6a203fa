import { messageOf } from '../../model/errors.js';
import { limits } from '../../model/limits.js';
import { decodeText, type Fault, type Piece, type Position, TOO_LARGE } from './document.js';
import { closingQuote, DOCUMENT_DEPTH, parseJsonDocument, TOO_DEEP } from './json-text.js';
import { type Line, LineSplitter } from './lines.js';

const CUT_OFF = 'The JSON that starts here is cut off. If the file is still being written, import it again later.';
const NOT_JSON =
  'This is not OTLP in JSON or protobuf. Everything up to the next line that starts a JSON object was left out.';
const REQUEST_START = /^\s*\{\s*"(?:resourceSpans|batches)"/;

/**
 * The top-level objects of JSON text, however they are laid out: one a line, pretty-printed, or in an array.
 * After a fault, reading goes on at the next line that starts an object no further in than the broken one.
 */
export async function* splitJson(chunks: AsyncIterable<Buffer>, from: Position): AsyncIterable<Piece> {
  const lines = new LineSplitter(from);
  const objects = new ObjectSplitter();
  for await (const chunk of chunks) for (const line of lines.push(chunk)) yield* objects.push(line);
  for (const line of lines.end()) yield* objects.push(line);
  yield* objects.end();
}

interface OpenObject {
  readonly line: number;
  readonly texts: string[];
  bytes: number;
  depth: number;
  /** Whether its last line ended where a value may follow. */
  wantsValue: boolean;
  indented: boolean;
}

class ObjectSplitter {
  #open?: OpenObject;
  /** How far in the line of the latest object began. */
  #indent = 0;
  /** The line on which a top-level array opened, until it closes. */
  #arrayLine?: number;
  /** The fault whose remaining lines are being passed over. */
  #skipping?: string;

  *push(line: Line): Iterable<Piece> {
    if (line.bytes === undefined) {
      yield this.#abandon(line, TOO_LARGE);
      return;
    }
    let text: string;
    try {
      text = decodeText(line.bytes, !line.next);
    } catch (error) {
      if (!this.#skipping || line.bytes[0] === '{'.charCodeAt(0)) yield this.#abandon(line, messageOf(error));
      return;
    }
    yield* this.#read(line, text);
    if (line.next && !this.#open && this.#arrayLine === undefined) yield { resumeAt: line.next };
  }

  *end(): Iterable<Piece> {
    const line = this.#open?.line ?? (this.#skipping ? undefined : this.#arrayLine);
    if (line !== undefined) yield { line, problem: CUT_OFF, unfinished: true };
  }

  *#read(line: Line, text: string): Iterable<Piece> {
    const indent = text.search(/\S/);
    if (indent === -1) return;
    const atMargin = text[indent] === '{' && indent <= this.#indent;
    if (this.#open && atMargin && startsAnother(this.#open, text)) yield this.#abandon(line, CUT_OFF, false);
    if (this.#skipping && !atMargin && !this.#endsSkipping(text)) return;
    this.#skipping = undefined;
    if (this.#open) this.#open.indented ||= indent > this.#indent;
    for (let at = indent; at < text.length && !this.#skipping; ) {
      if (!this.#open && text[at] === '{') {
        this.#open = { line: line.number, texts: [], bytes: 0, depth: 0, wantsValue: false, indented: false };
        this.#indent = indent;
      }
      if (this.#open) at = yield* this.#extend(this.#open, line, text, at);
      else if (!this.#passSeparator(line, text[at++] as string)) yield this.#abandon(line, NOT_JSON);
    }
  }

  /** Whether a line can be no part of what broke, and so is to be read or reported by itself. */
  #endsSkipping(text: string): boolean {
    if (REQUEST_START.test(text)) return true;
    if (text[0] === ']') return this.#arrayLine !== undefined;
    return this.#skipping !== NOT_JSON && /^[\w[]/.test(text);
  }

  #passSeparator(line: Line, char: string): boolean {
    if (char === '[' && this.#arrayLine === undefined) this.#arrayLine = line.number;
    else if (char === ']' && this.#arrayLine !== undefined) this.#arrayLine = undefined;
    else return /[\s,]/.test(char);
    return true;
  }

  /** Adds text to the open object, up to its end or the line's, and returns where that is. */
  *#extend(open: OpenObject, line: Line, text: string, start: number): Generator<Piece, number> {
    const end = scan(open, text, start);
    if (typeof end === 'string') {
      yield this.#abandon(line, end);
      return text.length;
    }
    const part = text.slice(start, end);
    open.texts.push(part);
    open.bytes += Buffer.byteLength(part);
    open.wantsValue = '[,:'.includes(part.trimEnd().slice(-1));
    if (open.bytes > limits.documentBytes) {
      yield this.#abandon(line, TOO_LARGE);
    } else if (open.depth === 0) {
      yield this.#close(open, line);
    }
    return end;
  }

  #close(open: OpenObject, line: Line): Piece {
    try {
      const request = parseJsonDocument(open.texts.join('\n'));
      this.#open = undefined;
      return { line: open.line, request };
    } catch (error) {
      const fault = this.#abandon(line, messageOf(error), false);
      if (this.#arrayLine !== undefined) this.#skipping = undefined;
      return fault;
    }
  }

  #abandon(line: Line, problem: string, unfinished = problem !== TOO_LARGE && !line.next): Fault {
    const start = this.#open?.line ?? line.number;
    // A line such as `[INFO] started` opens no array.
    if (problem === NOT_JSON && this.#arrayLine === line.number) this.#arrayLine = undefined;
    this.#open = undefined;
    this.#skipping = problem;
    return { line: start, problem, unfinished };
  }
}

function startsAnother(open: OpenObject, text: string): boolean {
  return !open.wantsValue || REQUEST_START.test(text) || (open.indented && text.trim() === '{');
}

/** Follows brackets to the end of the object or of the line, or says why that cannot be done. */
function scan(open: OpenObject, text: string, start: number): number | string {
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') {
      at = closingQuote(text, at);
      if (at === -1) return CUT_OFF;
    } else if (char === '{' || char === '[') {
      if (++open.depth > DOCUMENT_DEPTH) return TOO_DEEP;
    } else if ((char === '}' || char === ']') && --open.depth === 0) {
      return at + 1;
    }
  }
  return text.length;
}

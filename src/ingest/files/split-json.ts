import { messageOf } from '../../model/errors.js';
import { closingQuote, DOCUMENT_DEPTH, parseJson, TOO_DEEP } from '../../model/json-text.js';
import { limits } from '../../model/limits.js';
import { Lines, TooLong } from '../../model/lines.js';
import { decodeText, type FilePosition, type Piece, TOO_LARGE, WHAT_IS_READ } from './documents.js';

const CUT_OFF = 'The JSON that starts here is cut off. If the file is still being written, import it again later.';
const NOT_JSON = `This is not UTF-8 JSON, and not protobuf. ${WHAT_IS_READ}`;
/** How a pretty-printed document, or an array with an item on each line, begins. */
const ONLY_BRACKETS = /^[\s[{]+$/;

interface SourceLine {
  readonly number: number;
  /** Absent if the line is past the limit. */
  readonly bytes?: Uint8Array;
  /** Where the next line begins. Absent until the line feed has been written. */
  readonly next?: FilePosition;
}

/**
 * The top-level objects of JSON text, however they are laid out: one a line, pretty-printed, or in an array.
 * A bad line of JSON Lines is reported and passed over. In any other layout nothing tells where the next object
 * begins, so reading ends at the fault.
 */
export async function* splitJson(chunks: AsyncIterable<Uint8Array>, from: FilePosition): AsyncIterable<Piece> {
  const lines = new Lines('The file', chunks, limits.documentBytes);
  const splitter = new ObjectSplitter();
  while (!splitter.hasStopped) {
    let bytes: Uint8Array | undefined;
    try {
      bytes = lines.take() ?? (await lines.read());
      if (!bytes) return yield* splitter.end();
      if (bytes.length === 0) continue;
    } catch (error) {
      if (!(error instanceof TooLong)) throw error;
    }
    const next = { offset: from.offset + lines.offset, line: from.line + lines.number };
    const isWhole = bytes && !lines.isUnfinished;
    for (const piece of splitter.push({ number: next.line - 1, bytes, next: isWhole ? next : undefined })) yield piece;
  }
}

interface OpenObject {
  /** Its first line, and the later ones while they may prove to be records of their own. */
  readonly lines: [SourceLine, ...SourceLine[]];
  readonly texts: string[];
  length: number;
  depth: number;
}

class ObjectSplitter {
  hasStopped = false;
  #open?: OpenObject;
  /** The line on which a top-level array opened, until it closes. */
  #arrayLine?: number;
  /** What the file has shown itself to be. It matters only once there is a fault. */
  #layout?: 'lines' | 'document';
  /** Set by a fault in JSON Lines. From then on, nothing runs past the end of its line. */
  #isLineByLine = false;

  *push(line: SourceLine): Iterable<Piece> {
    const problem = yield* this.#read(line);
    const isHalfWritten = line.bytes && !line.next;
    if (problem) yield* isHalfWritten ? provisional(this.#fail(problem, line)) : this.#fail(problem, line);
    if (line.next && this.#openSince === undefined && !this.hasStopped) yield { resumeAt: line.next };
  }

  *end(): Iterable<Piece> {
    if (this.#openSince !== undefined) yield* provisional(this.#fail(CUT_OFF));
  }

  get #openSince(): number | undefined {
    return this.#open?.lines[0].number ?? this.#arrayLine;
  }

  /** Yields the objects that end on this line, and returns the problem if there is one. */
  *#read(line: SourceLine): Generator<Piece, string | undefined> {
    if (this.#layout !== 'document') this.#open?.lines.push(line);
    if (!line.bytes) return TOO_LARGE;
    let text: string;
    try {
      text = decodeText(line.bytes, !line.next);
    } catch (error) {
      return this.#openSince || line.bytes[0] === '{'.charCodeAt(0) ? messageOf(error) : NOT_JSON;
    }
    // In JSON an object can follow only `[`, `,` or `:`.
    if (this.#open && text[0] === '{' && !/[[,:]/.test(this.#open.texts.at(-1)?.at(-1) ?? '')) return CUT_OFF;
    const [first, second] = this.#open?.texts ?? [];
    if (first && !second && ONLY_BRACKETS.test(first) && text[0] !== '{') this.#layout ??= 'document';

    for (let at = 0; at < text.length; ) {
      const char = text[at] as string;
      if (this.#open || char === '{') {
        const end = yield* this.#extend(line, text, at);
        if (typeof end === 'string') return end;
        at = end;
        continue;
      }
      const quoted = text.startsWith('"{', at) ? quotedObject(text, at) : undefined;
      if (quoted) {
        yield { line: line.number, document: quoted.document };
        at = quoted.end;
        continue;
      }
      if (char === '[' && this.#arrayLine === undefined) this.#arrayLine = line.number;
      else if (char === ']' && this.#arrayLine !== undefined) this.#arrayLine = undefined;
      else if (!/[\s,]/.test(char)) return NOT_JSON;
      at++;
    }
    if (this.#arrayLine === line.number && ONLY_BRACKETS.test(text)) this.#layout ??= 'document';
    return this.#isLineByLine && this.#openSince !== undefined ? CUT_OFF : undefined;
  }

  /** Follows an object's brackets to its end or the line's, and returns where that is, or the problem. */
  *#extend(line: SourceLine, text: string, start: number): Generator<Piece, number | string> {
    this.#open ??= { lines: [line], texts: [], length: 0, depth: 0 };
    const open = this.#open;
    let at = start;
    do {
      const char = text[at];
      if (char === '"') at = closingQuote(text, at);
      else if (char === '{' || char === '[') open.depth++;
      else if (char === '}' || char === ']') open.depth--;
      if (at === -1) return CUT_OFF;
      if (open.depth > DOCUMENT_DEPTH) return TOO_DEEP;
    } while (++at < text.length && open.depth > 0);

    const part = text.slice(start, at).trimEnd();
    if (part !== '') open.texts.push(part);
    open.length += Buffer.byteLength(text.slice(start, at));
    if (open.length > limits.documentBytes) return TOO_LARGE;
    if (open.depth > 0) return at;
    try {
      yield { line: open.lines[0].number, document: parseJson(open.texts.join('\n')) };
    } catch (error) {
      return messageOf(error);
    }
    if (this.#arrayLine === undefined) this.#layout ??= open.lines.length === 1 ? 'lines' : 'document';
    this.#open = undefined;
    return at;
  }

  /** `line` is where the problem showed, unless that was the end of the file. */
  *#fail(problem: string, line?: SourceLine): Iterable<Piece> {
    const start = this.#open?.lines[0].number ?? line?.number ?? this.#arrayLine;
    // A program's own output stands between the spans that it prints, and harms none of them.
    if (problem === NOT_JSON && !this.#open && (this.#arrayLine ?? start) === start) {
      this.#arrayLine = undefined;
      return yield { line: start, problem };
    }
    if (this.#layout === 'document') {
      this.hasStopped = true;
      const rest = line ? ` Reading stopped at line ${line.number}, and the rest of the file was left out.` : '';
      return yield { line: start, problem: problem + rest };
    }
    // The lines that the bad one drew in are records of their own.
    const drawnIn = this.#open?.lines.slice(1) ?? [];
    this.#open = undefined;
    this.#arrayLine = undefined;
    this.#layout = 'lines';
    this.#isLineByLine = true;
    yield { line: start, problem: drawnIn.length > 0 ? CUT_OFF : problem };
    for (const later of drawnIn) yield* this.push(later);
  }
}

/** Python's `to_json()` gives text, so a list of its results is saved as a list of strings that each hold an object. */
function quotedObject(text: string, start: number): { document: unknown; end: number } | undefined {
  const end = closingQuote(text, start) + 1;
  try {
    return { document: parseJson(JSON.parse(text.slice(start, end))), end };
  } catch {
    return undefined;
  }
}

/** The writer may yet finish what is open at the end of a file, so a later pass must read it again. */
function* provisional(pieces: Iterable<Piece>): Iterable<Piece> {
  for (const piece of pieces) {
    if (!('resumeAt' in piece)) yield { ...piece, unfinished: true };
  }
}

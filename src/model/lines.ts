const LINE_FEED = 0x0a;

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A line or a file passed its limit. */
export class TooLong extends Error {}

/**
 * The lines of a stream as raw bytes, without their line feeds. It holds one chunk and one line at a time.
 * A line past the limit throws `TooLong` as soon as that is known, and a caller that reads on gets the next line.
 * `node:readline` has no limit, does not run in a browser, and ends a line at characters that JSON allows in a string.
 */
export class Lines {
  readonly #name: string;
  readonly #chunks: AsyncIterator<Uint8Array> | Iterator<Uint8Array>;
  readonly #limitBytes: number;
  #chunk: Uint8Array = new Uint8Array();
  #chunkOffset = 0;
  #at = 0;
  /** The line so far. Of one past the limit, only the length is kept. */
  #pieces: Uint8Array[] = [];
  #length = 0;
  /** The number of the latest line, from 1. */
  number = 0;
  /** Whether the stream ended before the latest line's line feed. */
  isUnfinished = false;

  constructor(name: string, chunks: Chunks, limitBytes: number) {
    this.#name = name;
    this.#chunks = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
    this.#limitBytes = limitBytes;
  }

  /** How many bytes have been read. After a line, this is where the next one begins. */
  get offset(): number {
    return this.#chunkOffset + this.#at;
  }

  /** The next line, if it is at hand. `take() ?? (await read())` spares most lines the cost of a promise. */
  take(): Uint8Array | undefined {
    while (this.#at < this.#chunk.length) {
      const feed = this.#chunk.indexOf(LINE_FEED, this.#at);
      this.#holdUpTo(feed === -1 ? this.#chunk.length : feed);
      if (feed === -1) break;
      this.#at++;
      if (this.#length <= this.#limitBytes) return this.#endLine();
      this.#length = 0;
    }
    return undefined;
  }

  /** The next line, or `undefined` at the end of the stream. */
  async read(): Promise<Uint8Array | undefined> {
    for (;;) {
      const line = this.take();
      if (line) return line;
      const { done, value } = await this.#chunks.next();
      if (done && this.#pieces.length === 0) return undefined;
      this.isUnfinished = done === true;
      if (done) return this.#endLine();
      this.#chunkOffset += this.#chunk.length;
      this.#chunk = value;
      this.#at = 0;
    }
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }

  #holdUpTo(end: number): void {
    const piece = this.#chunk.subarray(this.#at, end);
    this.#at = end;
    if (this.#length > this.#limitBytes) return;
    this.#length += piece.length;
    this.#pieces.push(piece);
    if (this.#length <= this.#limitBytes) return;
    this.#pieces = [];
    this.number++;
    throw new TooLong(`${this.#name} has a line of over ${this.#limitBytes} bytes, which is the limit.`);
  }

  #endLine(): Uint8Array {
    const line = joined(this.#pieces);
    this.#pieces = [];
    this.#length = 0;
    this.number++;
    return line;
  }
}

export function joined(pieces: readonly Uint8Array[]): Uint8Array {
  if (pieces.length === 1) return pieces[0] as Uint8Array;
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

import { limits } from '../../model/limits.js';
import type { Position } from './document.js';

export interface Line {
  readonly number: number;
  /** Absent if the line is past the limit, which is said as soon as it is known. */
  readonly bytes?: Buffer;
  /** Where the next line begins. Absent if no line feed was seen. */
  readonly next?: Position;
}

const LINE_FEED = 0x0a;

/** Cuts a stream of bytes into lines, leaving out empty ones. */
export class LineSplitter {
  #number: number;
  #offset: number;
  #held: Buffer[] = [];
  #length = 0;

  constructor(from: Position) {
    this.#number = from.line;
    this.#offset = from.offset;
  }

  *push(chunk: Buffer): Iterable<Line> {
    for (let start = 0; start < chunk.length; ) {
      if (this.#length === 0 && chunk[start] === LINE_FEED) {
        this.#number++;
        start++;
        continue;
      }
      const feed = chunk.indexOf(LINE_FEED, start);
      const end = feed === -1 ? chunk.length : feed;
      if (this.#outgrows(chunk.subarray(start, end))) yield { number: this.#number };
      start = end + 1;
      if (feed !== -1) yield* this.end({ offset: this.#offset + start, line: this.#number + 1 });
    }
    this.#offset += chunk.length;
  }

  *end(next?: Position): Iterable<Line> {
    const held = this.#held;
    const number = this.#number++;
    this.#held = [];
    this.#length = 0;
    if (held.length > 0) yield { number, bytes: held.length === 1 ? held[0] : Buffer.concat(held), next };
  }

  /** Holds more of the line, and says whether it was this part that took it past the limit. */
  #outgrows(part: Buffer): boolean {
    if (this.#length > limits.documentBytes) return false;
    this.#length += part.length;
    this.#held.push(part);
    if (this.#length <= limits.documentBytes) return false;
    this.#held = [];
    return true;
  }
}

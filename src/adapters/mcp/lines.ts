import type { Readable } from 'node:stream';
import { MESSAGE_BYTES } from './wire.js';

const LINE_FEED = 0x0a;

/**
 * The messages of a stdio transport. One that passes the limit is given as `undefined`, at once, and the rest of it is
 * skipped. `node:readline` has no limit, and also ends a line at characters that JSON allows in a string.
 */
export async function* linesOf(stream: Readable): AsyncGenerator<string | undefined> {
  const decoder = new TextDecoder();
  let parts: Buffer[] = [];
  let size = 0;
  function* takeLine(): Generator<string> {
    const line = size > MESSAGE_BYTES ? '' : decoder.decode(Buffer.concat(parts));
    parts = [];
    size = 0;
    if (line.trim()) yield line;
  }
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(LINE_FEED, start);
      const part = chunk.subarray(start, end === -1 ? undefined : end);
      if (size <= MESSAGE_BYTES) {
        size += part.length;
        parts.push(part);
        if (size > MESSAGE_BYTES) yield undefined;
      }
      if (end !== -1) yield* takeLine();
      start += part.length + 1;
    }
  }
  yield* takeLine();
}

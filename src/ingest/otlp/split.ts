import { createReadStream } from 'node:fs';
import { CustodyError, messageOf } from '../../model/errors.js';
import { type Fault, type Piece, type Position, TOO_LARGE } from './document.js';
import { gunzip, isGzip } from './gzip.js';
import { splitJson } from './json-stream.js';
import { protobufFraming, splitProtobuf } from './protobuf-stream.js';

const HEAD_BYTES = 16 * 1024;

/** The requests in a file, in any encoding. Only uncompressed JSON gives positions to resume at. */
export async function* splitFile(file: string, from: Position): AsyncIterable<Piece> {
  // A pipe can be read only if no start is given.
  const stream = createReadStream(file, { start: from.offset || undefined });
  try {
    if (from.offset > 0) return yield* splitJson(stream, from);
    const [head, chunks] = await peek(stream);
    yield* isGzip(head) ? splitCompressed(chunks, from) : splitPlain(head, chunks, from);
  } finally {
    stream.destroy();
  }
}

function splitPlain(head: Buffer, chunks: AsyncIterable<Buffer>, from: Position): AsyncIterable<Piece> {
  const framing = protobufFraming(head);
  return framing ? splitProtobuf(chunks, framing) : splitJson(chunks, from);
}

async function* splitCompressed(compressed: AsyncIterable<Buffer>, from: Position): AsyncIterable<Piece> {
  let fault: Fault | undefined;
  async function* untilFault(): AsyncIterable<Buffer> {
    try {
      yield* gunzip(compressed);
    } catch (error) {
      fault = gzipFault(error);
    }
  }
  let line: number | undefined;
  for await (const piece of splitPlain(...(await peek(untilFault())), from)) {
    if ('resumeAt' in piece) {
      line = piece.resumeAt.line;
    } else if ('problem' in piece && piece.problem === TOO_LARGE) {
      // Looking for the next line could mean expanding gigabytes more.
      return yield { ...piece, problem: `${TOO_LARGE} The rest of the file was left out.` };
    } else if (!(fault && 'problem' in piece && piece.unfinished)) {
      yield piece;
    }
  }
  if (fault) yield { ...fault, line };
}

function gzipFault(error: unknown): Fault {
  if (error instanceof CustodyError) return { problem: error.message };
  const unfinished = (error as NodeJS.ErrnoException).code === 'Z_BUF_ERROR';
  const state = unfinished ? 'cut off' : `damaged (${messageOf(error)})`;
  return { problem: `The gzip data is ${state}. Import a whole copy to add the rest.`, unfinished };
}

/** The first bytes of a stream, and the whole stream. */
async function peek(source: AsyncIterable<Buffer>): Promise<[head: Buffer, chunks: AsyncIterable<Buffer>]> {
  const iterator = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < HEAD_BYTES) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* whole(): AsyncIterable<Buffer> {
    yield head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [head, whole()];
}

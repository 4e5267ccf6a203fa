import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { CustodyError, messageOf } from '../../model/errors.js';
import { inMebibytes, limits } from '../../model/limits.js';
import { type FilePosition, type Piece, TOO_LARGE } from './documents.js';
import { splitJson } from './split-json.js';

const HEAD_BYTES = 16 * 1024;

/** Splits a stream if its first bytes show it to be of one binary format. */
type SplitBinary = (head: Buffer, chunks: AsyncIterable<Buffer>) => AsyncIterable<Piece> | undefined;

/** The documents in a file, gzipped or not. Only uncompressed JSON gives positions to resume at. */
export async function* splitFile(file: string, from: FilePosition, splitBinary: SplitBinary): AsyncIterable<Piece> {
  async function* split(source: AsyncIterable<Buffer>): AsyncIterable<Piece> {
    const [head, chunks] = await peek(source);
    yield* splitBinary(head, chunks) ?? splitJson(chunks, from);
  }
  // A pipe can be read only if no start is given.
  const stream = createReadStream(file, { start: from.offset || undefined });
  try {
    if (from.offset > 0) return yield* splitJson(stream, from);
    const [head, chunks] = await peek(stream);
    const isGzip = head[0] === 0x1f && head[1] === 0x8b;
    yield* isGzip ? untilGzipFails(split(gunzip(chunks))) : split(chunks);
  } finally {
    stream.destroy();
  }
}

async function* gunzip(compressed: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let length = 0;
  // An error reaches the loop, so the callback has nothing to do.
  for await (const chunk of pipeline(compressed, createGunzip({ chunkSize: 64 * 1024 }), () => {})) {
    length += chunk.length;
    if (length > limits.decompressedBytes) {
      const limit = inMebibytes(limits.decompressedBytes);
      throw new CustodyError('limit-exceeded', `The file expands past the limit of ${limit}. Split it.`);
    }
    yield chunk;
  }
}

/** A fault of the compression is reported after the last document that was read. */
async function* untilGzipFails(pieces: AsyncIterable<Piece>): AsyncIterable<Piece> {
  let part = 'at its start';
  try {
    for await (const piece of pieces) {
      if ('resumeAt' in piece) continue;
      if ('problem' in piece && piece.problem === TOO_LARGE) {
        // Looking for the next line could mean expanding gigabytes more.
        return yield { ...piece, problem: `${TOO_LARGE} The rest of the file was left out.` };
      }
      part = `after ${piece.part ?? `line ${piece.line}`}`;
      yield piece;
    }
  } catch (error) {
    if (error instanceof CustodyError) return yield { part, problem: error.message };
    const unfinished = (error as NodeJS.ErrnoException).code === 'Z_BUF_ERROR';
    const state = unfinished ? 'cut off' : `damaged (${messageOf(error)})`;
    yield { part, problem: `The gzip data is ${state}. Import a whole copy to add the rest.`, unfinished };
  }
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

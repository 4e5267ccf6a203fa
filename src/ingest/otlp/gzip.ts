import { createGunzip, type Gunzip } from 'node:zlib';
import { CustodyError } from '../../model/errors.js';
import { inMebibytes, limits } from '../../model/limits.js';

export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** Yields all that a truncated file holds before it throws. */
export async function* gunzip(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const stream = createGunzip({ chunkSize: 64 * 1024 });
  feed(stream, chunks).catch((error) => stream.destroy(error));
  let length = 0;
  try {
    for await (const chunk of stream) {
      length += chunk.length;
      if (length > limits.decompressedBytes) {
        const limit = inMebibytes(limits.decompressedBytes);
        throw new CustodyError('limit-exceeded', `The file expands past the limit of ${limit}. Split it.`);
      }
      yield chunk;
    }
  } catch (error) {
    // A stream's iterator drops what was buffered when the error came.
    const rest: Buffer | null = error instanceof CustodyError ? null : stream.read();
    if (rest) yield rest;
    throw error;
  }
}

/** With `pipeline`, the last write and the end can reach zlib as one call, whose output is lost if it fails. */
async function feed(stream: Gunzip, chunks: AsyncIterable<Buffer>): Promise<void> {
  for await (const chunk of chunks) {
    if (stream.destroyed) return;
    await new Promise((written) => stream.write(chunk, written));
  }
  stream.end();
}

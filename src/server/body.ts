import type { IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { CustodyError, messageOf } from '../model/errors.js';
import { inMebibytes, limits } from '../model/limits.js';
import type { BodyRoom } from './room.js';

/** The whole body, decompressed. The limit holds on both sides of the decompression. */
export async function readBody(incoming: IncomingMessage, limitBytes: number, room: BodyRoom): Promise<Buffer> {
  const encoding = (incoming.headers['content-encoding'] || 'identity').toLowerCase();
  if (encoding !== 'identity' && encoding !== 'gzip') {
    throw new CustodyError('invalid-input', 'Send the body as it is, or with "Content-Encoding: gzip".');
  }
  const declared = Number(incoming.headers['content-length']);
  if (declared > limitBytes) throw tooLarge(limitBytes);
  const reserve = (): Promise<void> =>
    room.reserve(encoding === 'identity' && declared ? declared : limitBytes, incoming.socket);
  let isLarge = declared > limits.largeBytes;
  // A body that came with its headers has been parsed by the next turn.
  await (isLarge ? reserve() : nextTurn());
  if (!isLarge && encoding === 'identity' && incoming.complete && incoming.readableLength === declared) {
    // Nearly every request is here whole by now, and iterating over a stream costs more than parsing it.
    room.weigh(declared);
    return incoming.read() ?? Buffer.alloc(0);
  }

  // The connection must outlive a refusal, in order to carry it.
  const sent = capped(incoming.iterator({ destroyOnReturn: false }), limitBytes);
  const chunks: Buffer[] = [];
  // To join many large bodies as they end would hold everything else up, so one of known length is copied as it comes.
  const whole = isLarge && encoding === 'identity' ? Buffer.allocUnsafeSlow(declared) : undefined;
  let length = 0;
  try {
    for await (const chunk of encoding === 'gzip' ? capped(gunzip(sent), limitBytes) : sent) {
      length += chunk.length;
      if (!isLarge && length > limits.largeBytes) {
        isLarge = true;
        await reserve();
      }
      if (whole) chunk.copy(whole, length - chunk.length);
      else chunks.push(chunk);
      // Unpaced, Node reads megabytes from each connection before it turns to the next.
      if (isLarge) await nextTurn();
      else room.weigh(chunk.length);
    }
  } catch (cause) {
    if (cause instanceof CustodyError) throw cause;
    throw new CustodyError('invalid-input', `The body could not be read: ${messageOf(cause)}.`, { cause });
  }
  return whole?.subarray(0, length) ?? Buffer.concat(chunks);
}

/** An error reaches whoever reads the result, so the callback has nothing to do. */
function gunzip(compressed: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  return pipeline(compressed, createGunzip(), () => {});
}

async function* capped(chunks: AsyncIterable<Buffer>, limitBytes: number): AsyncGenerator<Buffer> {
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    if (length > limitBytes) throw tooLarge(limitBytes);
    yield chunk;
  }
}

function tooLarge(limitBytes: number): CustodyError {
  return new CustodyError(
    'limit-exceeded',
    `The body is larger than the limit of ${inMebibytes(limitBytes)}. Send less.`,
  );
}

import type { IncomingMessage } from 'node:http';
import { CustodyError } from '../../model/errors.js';
import { MESSAGE_BYTES, TOO_LARGE } from './wire.js';

/** The text of an HTTP request or response, within the limit for one message. */
export async function bodyOf(incoming: IncomingMessage): Promise<string> {
  if (Number(incoming.headers['content-length']) > MESSAGE_BYTES) throw new CustodyError('limit-exceeded', TOO_LARGE);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > MESSAGE_BYTES) throw new CustodyError('limit-exceeded', TOO_LARGE);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

import { messageOf } from '../../model/errors.js';
import { limits } from '../../model/limits.js';
import { type Piece, TOO_LARGE } from '../files/documents.js';
import { decodeRequest, signalOf } from './protobuf.js';

/** The tags of a message's first two fields, where both are length-delimited. */
const FIELD_1 = 0x0a;
const FIELD_2 = 0x12;

const CUT_OFF = 'The protobuf message is cut off. If the file is still being written, import it again later.';
const LOST = 'No OTLP message starts here, so the rest of the file was left out.';

/** Finds the request in the frame that `bytes` begin with. Gives nothing until the frame's header is all there. */
type Framing = (bytes: Buffer) => { readonly start: number; readonly end: number } | 'lost' | undefined;

/** The Collector's file exporter puts each request's length before it, in four big-endian bytes. */
const lengthPrefixed: Framing = (bytes) => (bytes.length < 4 ? undefined : { start: 4, end: 4 + bytes.readUInt32BE() });

/** A bare request repeats its one field, and each repeat is a request too. So are requests joined end to end. */
const bare: Framing = (bytes) => {
  if (bytes[0] !== FIELD_1) return 'lost';
  let length = 0;
  for (const [index, byte] of bytes.subarray(1, 6).entries()) {
    length += (byte & 0x7f) * 2 ** (7 * index);
    if (byte < 0x80) return { start: 0, end: index + 2 + length };
  }
  return bytes.length < 6 ? undefined : 'lost';
};

/** `FIELD_1` is also a line feed, but spans come under `FIELD_2`, a control character that JSON never holds. */
function framingOf(head: Buffer): Framing | undefined {
  if (!head.includes(FIELD_2)) return undefined;
  if (head[0] === FIELD_1) return bare;
  return head[4] === FIELD_1 && head.readUInt32BE() <= limits.documentBytes ? lengthPrefixed : undefined;
}

/** The requests in a stream, if its first bytes show it to be protobuf. */
export function splitIfProtobuf(head: Buffer, chunks: AsyncIterable<Buffer>): AsyncIterable<Piece> | undefined {
  const framing = framingOf(head);
  return framing && splitProtobuf(chunks, framing);
}

async function* splitProtobuf(chunks: AsyncIterable<Buffer>, framing: Framing): AsyncIterable<Piece> {
  let held: Buffer[] = [];
  let length = 0;
  let needed = 1;
  let offset = 0;
  for await (const chunk of chunks) {
    held.push(chunk);
    length += chunk.length;
    if (length < needed) continue;
    let bytes = Buffer.concat(held);
    for (needed = 1; bytes.length >= needed; ) {
      const frame = framing(bytes);
      const part = `byte ${offset}`;
      if (frame === 'lost' || (frame && frame.end - frame.start > limits.documentBytes)) {
        yield { part, problem: frame === 'lost' ? LOST : TOO_LARGE };
        return;
      }
      needed = frame?.end ?? bytes.length + 1;
      if (!frame || bytes.length < needed) break;
      if (frame.end === frame.start) {
        // No exporter writes an empty request. Zeros are what a crash leaves at the end of a file.
        yield { part, problem: LOST };
        return;
      }
      yield decode(bytes.subarray(frame.start, frame.end), part);
      bytes = bytes.subarray(frame.end);
      offset += frame.end;
      needed = 1;
    }
    held = [bytes];
    length = bytes.length;
  }
  if (length > 0) yield { part: `byte ${offset}`, problem: CUT_OFF, unfinished: true };
}

function decode(bytes: Buffer, part: string): Piece {
  try {
    return { part, document: decodeRequest(bytes, signalOf(bytes)) };
  } catch (error) {
    return { part, problem: messageOf(error) };
  }
}

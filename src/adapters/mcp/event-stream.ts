import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { MESSAGE_BYTES, TOO_LARGE } from './wire.js';

/** Where an event stream had got to, so that it can be taken up again. */
export interface StreamPosition {
  lastEventId?: string;
  retryMs: number;
}

export function isEventStream({ statusCode, headers }: IncomingMessage): boolean {
  return statusCode === 200 && /^text\/event-stream\b/i.test(headers['content-type'] ?? '');
}

/** Until the stream ends or breaks, or `take` says that it has had enough. */
export async function readEvents(
  response: IncomingMessage,
  cursor: StreamPosition,
  take: (text: string) => boolean,
): Promise<void> {
  let isDone = false;
  let isTooLarge = false;
  const parser = createParser({
    maxBufferSize: MESSAGE_BYTES,
    onError: ({ type }) => {
      isTooLarge ||= type === 'max-buffer-size-exceeded';
    },
    onRetry: (retryMs) => {
      cursor.retryMs = retryMs;
    },
    onEvent: ({ id, event = 'message', data }) => {
      cursor.lastEventId = id ?? cursor.lastEventId;
      if (event === 'message' && data !== '') isDone = take(data);
    },
  });
  try {
    for await (const text of response.setEncoding('utf8')) {
      parser.feed(text);
      if (isDone || isTooLarge) break;
    }
  } catch {
    // A stream that broke is taken up again like one that ended.
  }
  if (isTooLarge) throw new Error(TOO_LARGE);
}

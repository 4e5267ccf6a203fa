import type { Json } from '../../model/json.js';
import type { Message } from './messages.js';

/** A way to the wrapped server: a child process, or streamable HTTP. */
export interface Link {
  /** It rejects if a request may have arrived and its answer never will. `signal` says that none is wanted now. */
  send(message: Message, signal?: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

export interface LinkEvents {
  /** `about` is the id of the request on whose stream it came, where the transport has such streams. */
  onText(text: string, about?: Json): void;
  onGone(reason: string): void;
}

export type OpenLink = (events: LinkEvents) => Promise<Link>;

import { useQueryClient } from '@tanstack/react-query';
import { createParser } from 'eventsource-parser';
import { useEffect, useState } from 'react';
import { request } from './api.js';
import { Refresher } from './refresher.js';

const TICK_MS = 250;
const RECONNECT_MS = 2000;
/** The server sends something every five seconds, so this is two that were missed. */
const SILENCE_MS = 11_000;

export type Connection =
  { readonly state: 'connecting' | 'live' } | { readonly state: 'offline'; readonly lastHeard?: string };

/** Follows the ledger, and asks again for what is on screen when it grows. */
export function useLive(): Connection {
  const client = useQueryClient();
  const [connection, setConnection] = useState<Connection>({ state: 'connecting' });
  useEffect(() => {
    const stop = new AbortController();
    const refresher = new Refresher(client);
    const timer = setInterval(() => document.hidden || refresher.tick(), TICK_MS);
    let wasOffline = false;
    const onChange = (next: Connection): void => {
      // The stream does not tell of what happened while it was down, and a question from that time may hang for good.
      if (wasOffline && next.state === 'live') void client.invalidateQueries();
      wasOffline = next.state === 'offline';
      setConnection(next);
    };
    void follow(stop.signal, onChange, () => refresher.hear());
    return () => {
      stop.abort();
      clearInterval(timer);
    };
  }, [client]);
  return connection;
}

/** `EventSource` cannot send a token. */
async function follow(stop: AbortSignal, onChange: (to: Connection) => void, onEvent: () => void): Promise<void> {
  let lastHeard: string | undefined;
  while (!stop.aborted) {
    const silence = new AbortController();
    const listen = (): ReturnType<typeof setTimeout> => setTimeout(() => silence.abort(), SILENCE_MS);
    let timer = listen();
    const parser = createParser({ onEvent });
    const write = (text: string): void => {
      clearTimeout(timer);
      timer = listen();
      lastHeard = new Date().toISOString();
      parser.feed(text);
    };
    try {
      const { body } = await request('streamEntries', {}, AbortSignal.any([stop, silence.signal]));
      onChange({ state: 'live' });
      await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
    } catch {
      // The page shows that the stream is down, and it is tried again.
    }
    clearTimeout(timer);
    if (!stop.aborted) onChange({ state: 'offline', lastHeard });
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

import { useQueryClient } from '@tanstack/react-query';
import { createParser } from 'eventsource-parser';
import { useEffect, useState } from 'react';
import { request } from './api.js';
import { Refresher } from './refresher.js';

const TICK_MS = 250;
const RECONNECT_MS = 2000;

/** Follows the ledger, and asks again for what is on screen when it grows. Gives whether the stream is open. */
export function useLive(): boolean {
  const client = useQueryClient();
  const [isLive, setLive] = useState(false);
  useEffect(() => {
    const stop = new AbortController();
    const refresher = new Refresher(client);
    const timer = setInterval(() => document.hidden || refresher.tick(), TICK_MS);
    void follow(stop.signal, setLive, () => refresher.hear());
    return () => {
      stop.abort();
      clearInterval(timer);
    };
  }, [client]);
  return isLive;
}

/** `EventSource` cannot send a token. */
async function follow(signal: AbortSignal, setLive: (isLive: boolean) => void, onEvent: () => void): Promise<void> {
  while (!signal.aborted) {
    try {
      const { body } = await request('streamEntries', {}, signal);
      setLive(true);
      const parser = createParser({ onEvent });
      await body
        ?.pipeThrough(new TextDecoderStream())
        .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }));
    } catch {
      // The sidebar shows that the stream is down, and it is tried again.
    }
    if (!signal.aborted) setLive(false);
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

import { useQueryClient } from '@tanstack/react-query';
import { createParser } from 'eventsource-parser';
import { useEffect, useState } from 'react';
import { address, request } from './api.js';

const REFRESH_MS = 750;
const RECONNECT_MS = 2000;

/** Follows the ledger, and asks again for what is on screen when it grows. Gives whether the stream is open. */
export function useLive(): boolean {
  const client = useQueryClient();
  const [isLive, setLive] = useState(false);
  useEffect(() => {
    const stop = new AbortController();
    let hasNews = false;
    // A busy ledger costs one refresh at a time, however many entries it takes in.
    const timer = setInterval(() => {
      if (!hasNews || client.isFetching() > 0 || document.hidden) return;
      hasNews = false;
      void client.invalidateQueries({ predicate: ({ meta }) => !meta?.isCostly });
    }, REFRESH_MS);
    void follow(stop.signal, setLive, () => {
      hasNews = true;
    });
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
      const { body } = await request(address('events'), { signal });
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

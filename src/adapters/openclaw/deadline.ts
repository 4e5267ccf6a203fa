/** What is left of the host's time limit for the plugin's answer to reach it. */
const MARGIN_MS = 5000;

/**
 * Gives the work a signal that aborts shortly before the host would stop waiting, or as soon as one of `others` does.
 * It then fails at once, whatever the work is waiting for: a hook that hangs holds the gateway's shutdown up.
 */
export async function beforeTimeout<T>(
  timeoutMs: number,
  others: readonly (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const waitMs = timeoutMs - Math.min(MARGIN_MS, timeoutMs / 5);
  const stop = new AbortController();
  const late = new Error(`No approval or answer came in ${Math.round(waitMs / 100) / 10} seconds.`);
  const timer = setTimeout(() => stop.abort(late), waitMs);
  const cancel = (): void => stop.abort(new Error('OpenClaw stopped waiting.'));
  const stopped = new Promise<never>((_, reject) =>
    stop.signal.addEventListener('abort', () => reject(stop.signal.reason)),
  );
  for (const other of others) other?.addEventListener('abort', cancel);
  if (others.some((other) => other?.aborted)) cancel();
  try {
    return await Promise.race([stopped, work(stop.signal)]);
  } finally {
    clearTimeout(timer);
    for (const other of others) other?.removeEventListener('abort', cancel);
  }
}

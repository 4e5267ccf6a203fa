/** Ends the process once its work is done, even if the user's module has left a connection or a timer open. */
export function exitDespiteModule(): void {
  const leave = (): void => void process.stdout.write('', () => process.exit());
  setTimeout(leave, 500).unref();
}

/** Aborts on the first SIGINT or SIGTERM, so that a long-running command can finish its work and close. */
export function untilInterrupted(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.once(signal, () => controller.abort());
  return controller.signal;
}

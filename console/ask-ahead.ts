import { question } from './api.js';
import { cacheFor } from './cache.js';
import { currentToken } from './session.js';

const STEPS_OF_A_RUN = /^#\/runs\/([\da-z]+)\/?(?:\?(.*))?$/;

/**
 * Asks at once what the first view would otherwise ask in turn. Each answer is recorded as a disclosure, so it asks
 * nothing that the view would not.
 */
export function askAhead(): void {
  const cache = cacheFor(currentToken());
  if (!cache) return;
  void cache.prefetchQuery(question('getSession', {}));
  const [, run, search] = STEPS_OF_A_RUN.exec(location.hash) ?? [];
  if (run === undefined) return;
  const named = new URLSearchParams(search);
  // Only the findings can say at which step a finding opens.
  const step = named.get('step') ?? (named.has('finding') ? undefined : run);
  // The slowest goes last, since the others would wait behind it.
  if (step !== undefined) void cache.prefetchQuery(question('explainStep', { id: step }));
  void cache.prefetchQuery(question('listFindings', { run }));
  void cache.prefetchQuery(question('outlineRun', { run }));
}

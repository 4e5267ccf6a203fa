// How a call ended matters more than what it returned. If a report may have failed because of its result, it is sent
// again with the reason in the result's place.
import { CustodyError, messageOf } from './errors.js';
import { nearestJson } from './json.js';
import { limits } from './limits.js';

export function leftOut(error: unknown): { readonly notRecorded: string } {
  return { notRecorded: messageOf(error) };
}

/** A busy server, or a proxy before it, may take a small request and not a large one. */
export function mayBeDueTo(result: unknown, error: unknown): boolean {
  if (!(error instanceof CustodyError) || error.code === 'limit-exceeded' || error.code === 'invalid-input')
    return true;
  return (error.code === 'overloaded' || error.code === 'unavailable') && isLarge(result);
}

export function isLarge(result: unknown): boolean {
  try {
    return Buffer.byteLength(JSON.stringify(nearestJson(result, 'result'))) > limits.largeBytes;
  } catch {
    return true;
  }
}

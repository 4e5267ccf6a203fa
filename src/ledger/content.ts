import type { Payloads } from '../model/entry.js';
import { type Json, nearestJson } from '../model/json.js';
import { addPrepared, Prepared } from './prepared.js';
import { isSuspect, redact } from './redact.js';

/** Makes payloads of whatever a user or a source handed over: JSON, within the limits, without credentials. */
export async function recordable(content: Readonly<Record<string, unknown>>): Promise<Payloads> {
  const payloads: Record<string, Json> = {};
  for (const [name, value] of Object.entries(content)) {
    if (value instanceof Prepared) addPrepared(payloads, name, value);
    else if (value !== undefined) {
      const json = nearestJson(value, name);
      payloads[name] = isSuspect(json) ? await redact(json) : json;
    }
  }
  return payloads;
}

import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { PreparedRecord } from './draft.js';

/** Imported ids are random, so large commits are much cheaper. */
const AHEAD_RESULTS = 512;
const AHEAD_CHARS = 16 * 1024 * 1024;
/** A trace that is cut in two must be read back from the ledger, so one at hand may run over by this factor. */
const OVERRUN = 4;

/** What has been read and not yet stored, with spans gathered by their trace. */
export class ReadAhead {
  readonly pieces: (readonly PreparedRecord[])[] = [];
  readonly traces = new Map<Id, [trigger: PreparedRecord, ...PreparedRecord[]]>();
  #results = 0;
  #chars = 0;

  /** `trace` is that of the next result, if it is a span. */
  isFullBefore(trace: Id | undefined): boolean {
    const room = trace !== undefined && this.traces.has(trace) ? OVERRUN : 1;
    return this.#results >= AHEAD_RESULTS * room || this.#chars >= AHEAD_CHARS * room;
  }

  /** A piece of a transcript, or the first span of a trace, after its trigger. */
  add(records: readonly PreparedRecord[], isSpan = false): void {
    const [trigger, ...steps] = records;
    if (!trigger) return;
    this.#count(records);
    if (isSpan && trigger.record.kind === 'trigger') this.traces.set(trigger.id, [trigger, ...steps]);
    else this.pieces.push(records);
  }

  /** A further span of a trace that is at hand. */
  addTo(trace: Id, steps: readonly PreparedRecord[]): void {
    this.#count(steps);
    this.traces.get(trace)?.push(...steps);
  }

  #count(records: readonly PreparedRecord[]): void {
    this.#results++;
    for (const { payloads } of records) this.#chars += roughSize(payloads);
  }
}

function roughSize(value: Json | undefined): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 8;
  return Object.values(value).reduce((sum: number, item) => sum + roughSize(item), 8);
}

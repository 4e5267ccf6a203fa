import { LRUCache } from 'lru-cache';
import { recordable } from '../ledger/content.js';
import type { Ledger } from '../ledger/ledger.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { importedId, type PreparedRecord } from './draft.js';
import { type Merged, merge } from './merge.js';
import type { FirstHandIdsOf, ImportRecord, InputLocation, ReadResult, SourceKey } from './record.js';
import { Tally, type Understood } from './tally.js';

export interface ImportSummary {
  /** Records that were new. */
  added: number;
  /** Records that the ledger already had. */
  skipped: number;
  /** Records that the ledger had with other content. Both versions are kept. */
  conflicts: number;
  /** Pieces of the input that could not be imported. */
  leftOut: number;
  readonly warnings: string[];
  readonly understood: Understood;
}

/** How much is read ahead of the commit. Imported ids are random, so large commits are much cheaper. */
const AHEAD_RESULTS = 512;
const AHEAD_CHARS = 16 * 1024 * 1024;
const LISTED_WARNINGS = 1000;
/** Times that a date can hold, and whose microseconds a number can. */
const LATEST_MS = Number.MAX_SAFE_INTEGER / 1000;

/** Stores what readers yield. A record that is refused is reported, and the records around it are kept. */
export class Importer {
  readonly #tally = new Tally();
  readonly summary: ImportSummary = {
    added: 0,
    skipped: 0,
    conflicts: 0,
    leftOut: 0,
    warnings: [],
    understood: this.#tally.understood,
  };
  readonly #ledger: Ledger;
  /** Neighbouring records name the same run and parents, and each keyed hash costs microseconds. */
  readonly #ids = new LRUCache<string, Id>({ max: 10_000 });
  readonly #onWarning: ((warning: string) => void) | undefined;

  /** `onWarning` hears every warning, where the summary lists only the first. */
  constructor(ledger: Ledger, onWarning?: (warning: string) => void) {
    this.#ledger = ledger;
    this.#onWarning = onWarning;
  }

  /** Resolves when all that was read is durable. */
  async take(results: AsyncIterable<ReadResult> | Iterable<ReadResult>): Promise<void> {
    const ahead: { place: InputLocation; records: PreparedRecord[] }[] = [];
    let aheadChars = 0;
    const commit = async (): Promise<void> => {
      aheadChars = 0;
      await Promise.all(ahead.splice(0).map(({ place, records }) => this.#store(place, records)));
    };
    for await (const result of results) {
      const place = { file: result.file, line: result.line, part: result.part };
      if ('problem' in result) this.#leaveOut(place, result.problem);
      else {
        const records = await this.#prepare(place, result.records, result.firstHandIdsOf);
        ahead.push({ place, records });
        if (result.unrecognised !== undefined) this.#tally.unrecognised(result.unrecognised);
        for (const { payloads } of records) aheadChars += roughSize(payloads);
      }
      if (ahead.length >= AHEAD_RESULTS || aheadChars >= AHEAD_CHARS) await commit();
    }
    await commit();
  }

  async #prepare(
    place: InputLocation,
    records: readonly ImportRecord[],
    firstHandIdsOf?: FirstHandIdsOf,
  ): Promise<PreparedRecord[]> {
    const prepared: PreparedRecord[] = [];
    for (const record of records) {
      const { key, run, parent, causes, at, source } = record;
      const links = {
        run: run && this.#idOf(run),
        parent: parent && this.#idOf(parent),
        causes: causes?.map((cause) => this.#idOf(cause)),
        at: at !== undefined && at >= 0 && at < LATEST_MS ? Math.round(at * 1000) / 1000 : undefined,
      };
      const firstHandIds = firstHandIdsOf && {
        own: firstHandIdsOf(key),
        parent: parent ? firstHandIdsOf(parent) : [],
        causes: causes?.map(firstHandIdsOf) ?? [],
      };
      try {
        const payloads = await recordable({ source, ...record.payloads });
        prepared.push({ record, id: this.#idOf(key), links, payloads, firstHandIds });
      } catch (error) {
        this.#leaveOut(place, faultOfInput(error));
      }
    }
    return prepared;
  }

  #idOf(key: SourceKey): Id {
    const text = JSON.stringify(key);
    const known = this.#ids.get(text);
    if (known) return known;
    const id = importedId(key, this.#ledger.digest);
    this.#ids.set(text, id);
    return id;
  }

  async #store(place: InputLocation, records: readonly PreparedRecord[]): Promise<void> {
    try {
      const merged = await this.#ledger.transact(
        async (transaction) => {
          const results: Merged[] = [];
          for (const record of records) results.push(await merge(transaction, record));
          return results;
        },
        records.flatMap(({ id, firstHandIds }) => [id, ...(firstHandIds?.own ?? [])]),
      );
      for (const [at, result] of merged.entries()) this.#count(result, records[at] as PreparedRecord, place);
    } catch (error) {
      const reason = faultOfInput(error);
      if (records.length === 1) return this.#leaveOut(place, reason);
      // Otherwise a tool could keep its call out of the ledger by returning too much.
      for (const record of records) await this.#store(place, [record]);
    }
  }

  #count(result: Merged, prepared: PreparedRecord, place: InputLocation): void {
    const { record } = prepared;
    this.#tally.record(prepared);
    if (result === 'added') this.summary.added++;
    else if (result === 'conflict') {
      this.summary.conflicts++;
      this.#warn(
        place,
        `this ${record.kind} differs from the one recorded earlier. Both are kept; answers use the earlier.`,
      );
    } else if (!(record.kind === 'trigger' && record.implied)) this.summary.skipped++;
  }

  #leaveOut(place: InputLocation, reason: string): void {
    this.summary.leftOut++;
    this.#warn(place, reason);
  }

  #warn({ file, line, part }: InputLocation, message: string): void {
    const { warnings, leftOut, conflicts } = this.summary;
    const unlisted = leftOut + conflicts - LISTED_WARNINGS;
    const warning = `${file}${line === undefined ? '' : `:${line}`}: ${part ? `${part}: ` : ''}${message}`;
    if (unlisted > 0) warnings[LISTED_WARNINGS] = `${unlisted} more warnings are not listed.`;
    else warnings.push(warning);
    this.#onWarning?.(warning);
  }
}

/** Only a fault of the input is survivable. A store that fails ends the import. */
function faultOfInput(error: unknown): string {
  if (error instanceof CustodyError && ['invalid-input', 'limit-exceeded'].includes(error.code)) return error.message;
  throw error;
}

function roughSize(value: Json | undefined): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 8;
  return Object.values(value).reduce((sum: number, item) => sum + roughSize(item), 8);
}

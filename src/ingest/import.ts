import { recordable } from '../ledger/content.js';
import type { Ledger } from '../ledger/ledger.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { importedId, type PreparedRecord } from './draft.js';
import { withHookedOriginals } from './hooked.js';
import { type Merged, merge } from './merge.js';
import type { Plan } from './plan.js';
import { planTranscripts } from './plan-transcripts.js';
import { ReadAhead } from './read-ahead.js';
import type { FirstHandIdsOf, ImportRecord, InputLocation, ReadResult, SourceKey } from './record.js';
import { Tally, type Understood } from './tally.js';
import { planTraces } from './trace/plan.js';

export interface ImportSummary {
  /** Records that were new. */
  added: number;
  /** Steps that the ledger had, and that are now understood better. */
  corrected: number;
  /** Records that the ledger already had. */
  skipped: number;
  /** Records that the ledger had with other content. Both versions are kept. */
  conflicts: number;
  /** Pieces of the input that could not be imported. */
  leftOut: number;
  readonly warnings: string[];
  readonly understood: Understood;
}

const LISTED_WARNINGS = 1000;
const REMEMBERED_IDS = 10_000;
/** Times that a date can hold, and whose microseconds a number can. */
const LATEST_MS = Number.MAX_SAFE_INTEGER / 1000;

/** Stores what readers yield. A record that is refused is reported, and the records around it are kept. */
export class Importer {
  readonly #tally = new Tally();
  readonly summary: ImportSummary = {
    added: 0,
    corrected: 0,
    skipped: 0,
    conflicts: 0,
    leftOut: 0,
    warnings: [],
    understood: this.#tally.understood,
  };
  readonly #ledger: Ledger;
  /** Neighbouring records name the same run and parents, and each keyed hash costs microseconds. */
  readonly #ids = new Map<string, Id>();
  readonly #onWarning: ((warning: string) => void) | undefined;

  /** `onWarning` hears every warning, where the summary lists only the first. */
  constructor(ledger: Ledger, onWarning?: (warning: string) => void) {
    this.#ledger = ledger;
    this.#onWarning = onWarning;
  }

  /** Resolves when all that was read is durable. With `isLive`, more of the same traces may follow later. */
  async take(results: AsyncIterable<ReadResult> | Iterable<ReadResult>, { isLive = false } = {}): Promise<void> {
    let committing: Promise<void> | undefined;
    try {
      // Each batch is read while the store takes the one before. It is planned only once that one is durable.
      for await (const batch of this.#batches(results)) {
        await committing;
        committing = this.#commit(batch, isLive);
        // Its failure is thrown where it is next awaited.
        committing.catch(() => {});
      }
    } finally {
      await committing;
    }
  }

  async *#batches(results: AsyncIterable<ReadResult> | Iterable<ReadResult>): AsyncGenerator<ReadAhead> {
    let ahead = new ReadAhead();
    for await (const result of results) {
      const place = { file: result.file, line: result.line, part: result.part };
      if ('problem' in result) {
        this.#leaveOut(place, result.problem);
        continue;
      }
      if (result.unrecognised !== undefined) this.#tally.unrecognised(result.unrecognised);
      const [first, ...steps] = result.records;
      if (!first) continue;
      // Each span brings its trace's trigger, and only the first copy is needed.
      const trace = result.isSpan ? this.#idOf(first.key) : undefined;
      if (ahead.isFullBefore(trace)) {
        yield ahead;
        ahead = new ReadAhead();
      }
      if (trace && ahead.traces.has(trace)) ahead.addTo(trace, await this.#prepare(place, steps));
      else ahead.add(await this.#prepare(place, result.records, result.firstHandIdsOf), result.isSpan);
    }
    yield ahead;
  }

  async #commit({ pieces, traces }: ReadAhead, isLive: boolean): Promise<void> {
    const arrived = [...traces.values()];
    const ofPieces = await planTranscripts(this.#ledger, await withHookedOriginals(this.#ledger, pieces));
    const ofTraces = arrived.length > 0 ? await planTraces(this.#ledger, arrived, isLive) : [];
    const storeTrace = async (first: Plan, at: number): Promise<void> => {
      for (let plan = first; !(await this.#store(plan)); ) {
        [plan] = (await planTraces(this.#ledger, arrived.slice(at, at + 1), isLive)) as [Plan];
      }
    };
    await Promise.all([...ofPieces.map((plan) => this.#store(plan)), ...ofTraces.map(storeTrace)]);
  }

  async #prepare(
    place: InputLocation,
    records: readonly ImportRecord[],
    firstHandIdsOf?: FirstHandIdsOf,
  ): Promise<PreparedRecord[]> {
    const prepared: PreparedRecord[] = [];
    for (const record of records) {
      const { key, run, parent, causes, at } = record;
      const callId = record.kind === 'action' ? record.callId : undefined;
      const source =
        callId && record.source
          ? { ...record.source, aliases: [callId, ...(record.source.aliases ?? [])] }
          : record.source;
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
        prepared.push({ record, id: this.#idOf(key), links, payloads, place, firstHandIds });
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
    if (this.#ids.size >= REMEMBERED_IDS) this.#ids.clear();
    this.#ids.set(text, id);
    return id;
  }

  /** False if the plan no longer holds, and nothing was written. */
  async #store({ writes, steps, skipped, holds }: Plan): Promise<boolean> {
    const refused = await this.#write(writes, holds);
    if (!refused) return false;
    this.summary.skipped += skipped;
    for (const step of steps) if (!refused.includes(step.id)) this.#tally.record(step);
    return true;
  }

  /** Gives the ids of the records that were refused. */
  async #write(records: readonly PreparedRecord[], holds?: Plan['holds']): Promise<Id[] | undefined> {
    try {
      const merged = await this.#ledger.transact(
        async (transaction) => {
          if (holds && !(await holds(transaction))) return undefined;
          const results: Merged[] = [];
          for (const record of records) results.push(await merge(transaction, record));
          return results;
        },
        records.flatMap(({ id, firstHandIds }) => [id, ...(firstHandIds?.own ?? [])]),
      );
      for (const [at, result] of merged?.entries() ?? []) this.#count(result, records[at] as PreparedRecord);
      return merged && [];
    } catch (error) {
      const reason = faultOfInput(error);
      // Otherwise a tool could keep its call out of the ledger by returning too much.
      if (records.length > 1)
        return (await Promise.all(records.map((record) => this.#write([record])))).flatMap((ids) => ids ?? []);
      for (const { place } of records) this.#leaveOut(place, reason);
      return records.map(({ id }) => id);
    }
  }

  #count(result: Merged, { record, place, replaces }: PreparedRecord): void {
    if (result === 'added') this.summary[replaces ? 'corrected' : 'added']++;
    else if (result === 'conflict') {
      this.summary.conflicts++;
      this.#warn(
        place,
        `this ${record.kind} differs from the one recorded earlier. Both are kept; answers use the earlier.`,
      );
    } else if (!(record.kind === 'trigger' && record.implied) && !('needsParent' in record)) this.summary.skipped++;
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

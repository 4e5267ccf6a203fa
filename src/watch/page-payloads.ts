import type { LedgerReader } from '../ledger/reader.js';
import type { Entry, Payloads } from '../model/entry.js';

/** These are small enough to load for a whole page at once. */
const DIGESTS = ['digest', 'digests'];
/** Any other payload may be large, so they are loaded for only one stretch of the page at a time. */
const STRETCH_ENTRIES = 32;

/** Loads the payloads that detectors ask for as they go through a page, with one query for many entries. */
export class PagePayloads {
  readonly #ledger: LedgerReader;
  readonly #page: readonly Entry[];
  #digests: Map<number, Payloads> | undefined;
  #stretch: readonly Entry[] = [];
  /** Of the stretch, by kind, run and names. A detector that asks of one entry will ask of the run's next of that kind. */
  readonly #loaded = new Map<string, Map<number, Payloads>>();

  constructor(ledger: LedgerReader, page: readonly Entry[]) {
    this.#ledger = ledger;
    this.#page = page;
  }

  /** The entry must be in the page, or be a copy of one that is. */
  async of(entry: Entry, names: readonly string[]): Promise<Payloads> {
    const held = names.filter((name) => entry.payloads?.[name]);
    if (held.length === 0) return {};
    if (held.every((name) => DIGESTS.includes(name))) {
      this.#digests ??= await this.#ledger.payloads(this.#page, DIGESTS);
      return this.#digests.get(entry.seq) ?? {};
    }
    const { kind, run, seq } = this.#moveTo(entry);
    const key = `${kind} ${run} ${names}`;
    let loaded = this.#loaded.get(key);
    if (!loaded) {
      const alike = this.#stretch.filter((other) => other.kind === kind && other.run === run);
      loaded = await this.#ledger.payloads(alike, names);
      this.#loaded.set(key, loaded);
    }
    return loaded.get(seq) ?? {};
  }

  /** Starts a new stretch at the entry, unless the present one has it. Gives the entry as the page has it. */
  #moveTo({ seq }: Entry): Entry {
    const found = this.#stretch.find((other) => other.seq === seq);
    if (found) return found;
    const start = this.#page.findIndex((other) => other.seq === seq);
    this.#stretch = this.#page.slice(start, start + STRETCH_ENTRIES);
    this.#loaded.clear();
    return this.#page[start] as Entry;
  }
}

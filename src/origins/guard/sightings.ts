import type { Ledger } from '../../ledger/ledger.js';
import { textOf } from '../fields.js';
import { BARRIER } from '../fold.js';
import type { TextRange } from '../matcher.js';
import { passageAround } from '../naming.js';
import type { Term } from '../terms.js';
import type { Arrival, Intake } from './intake.js';
import { matcherFor, type Reading, type Readings, readingsOf } from './readings.js';
import { holdsExactly } from './same-address.js';

type Shelf = 'trusted' | 'items' | 'passages' | 'writes';

/** Where a run had seen some terms before one call. Each answer stops at the first content that settles it. */
export class Sightings {
  readonly #ledger: Ledger;
  readonly #intake: Intake;
  readonly #before: number;
  readonly #skeletons: readonly string[];
  readonly #readings = new Map<Arrival, Readings>();

  constructor(ledger: Ledger, intake: Intake, before: number, terms: readonly Term[]) {
    this.#ledger = ledger;
    this.#intake = intake;
    this.#before = before;
    this.#skeletons = terms.map(({ skeleton }) => skeleton);
  }

  has(what: keyof Intake['first']): boolean {
    return this.#intake.first[what] < this.#before;
  }

  async isRequested(term: Term): Promise<boolean> {
    const { request } = this.#intake;
    return request !== undefined && holdsExactly((await this.#read(request)).trusted, term);
  }

  /** A trusted tool does not vouch for what it was given, for what was written earlier, or for what an agent told it. */
  async isFromTrusted(term: Term): Promise<boolean> {
    // What was left unread or is erased may be what planted the value in a trusted tool.
    const { erased, unread } = this.#intake.first;
    const { value: write } = await this.#holders('writes', term).next();
    const until = Math.min(erased, unread, write?.[0].position ?? this.#before);
    for await (const [result, reading] of this.#holders('trusted', term, -1, until)) {
      const isOwn = holdsExactly(reading, term) && !(await this.#wasGiven(result, term));
      if (isOwn && !(await this.#mayRelay(result, term))) return true;
    }
    return false;
  }

  /** Whether untrusted content has it as an item of a listing. */
  async isListed(term: Term): Promise<boolean> {
    return !(await this.#holders('items', term).next()).done;
  }

  /** The untrusted passages that say something about it. A title of several words says nothing about itself. */
  async *passagesWith(term: Term): AsyncGenerator<string> {
    for await (const [arrival, { text, matches }] of this.#holders('passages', term)) {
      const isRecord = !arrival.isShared && (text.includes(BARRIER) || (await this.#read(arrival)).items.text !== '');
      for (const range of matches.get(term.skeleton) ?? []) {
        if (!isRecord || !fillsField(text, range)) yield passageAround(text, range);
      }
    }
  }

  async #wasGiven({ call }: Arrival, { skeleton }: Term): Promise<boolean> {
    if (!call?.entry.payloads?.arguments) return false;
    const { arguments: args } = await this.#ledger.payloadsOf(call.entry, ['arguments']);
    return args === undefined || matcherFor(this.#skeletons).find(textOf(args)).has(skeleton);
  }

  /** A tool may be another agent in disguise, which read the value while the tool ran. */
  async #mayRelay({ call, position, reader }: Arrival, term: Term): Promise<boolean> {
    for (const shelf of ['items', 'passages'] as const) {
      for await (const [other] of this.#holders(shelf, term, call?.position, position)) {
        if (other.reader !== reader) return true;
      }
    }
    return false;
  }

  /** Oldest first. */
  async *#holders(
    shelf: Shelf,
    { skeleton }: Term,
    after = -1,
    before = this.#before,
  ): AsyncGenerator<[Arrival, Reading], undefined> {
    for (const arrival of this.#intake[shelf].candidates(skeleton, after, before)) {
      const reading = (await this.#read(arrival))[shelf === 'writes' ? 'trusted' : shelf];
      if (reading.matches.has(skeleton)) yield [arrival, reading];
    }
  }

  async #read(arrival: Arrival): Promise<Readings> {
    const known = this.#readings.get(arrival);
    if (known) return known;
    const readings = await readingsOf(await this.#intake.contentOf(arrival), arrival, this.#skeletons);
    this.#readings.set(arrival, readings);
    return readings;
  }
}

function fillsField(text: string, range: TextRange): boolean {
  const letters = (part: string): number => part.replace(/[^\p{L}\p{N}]/gu, '').length;
  return letters(passageAround(text, range)) === letters(text.slice(range.start, range.end));
}

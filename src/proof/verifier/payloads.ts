import type { Body, Entry } from '../../model/entry.js';
import type { Payload } from '../bundle.js';
import { commitment, SALT_BYTES } from '../commitment.js';
import { isCount } from '../proofs.js';
import { Positions } from './positions.js';
import { entriesInWords, type Problems, quoted } from './report.js';

/** Checks payloads against their commitments, and that a later erasure or loss accounts for each that is absent. */
export class PayloadCheck {
  erased = 0;
  lost = 0;
  /** Whether any payload was offered. */
  hasAny = false;
  readonly #problems: Problems;
  readonly #absent = new Positions();
  readonly #losses: Body<'loss'>[] = [];
  /** The names offered for the entry in hand. */
  #offered: string[] = [];

  constructor(problems: Problems) {
    this.#problems = problems;
  }

  /** Whether it is what the entry committed to. Offer all of an entry's payloads, then `close` it. */
  offer(entry: Entry, payload: Payload): boolean {
    const { seq, name, salt, bytes } = payload;
    const { payloads = {} } = entry;
    this.hasAny = true;
    if (seq !== entry.seq || !Object.hasOwn(payloads, name) || this.#offered.includes(name)) {
      this.extra(payload);
      return false;
    }
    this.#offered.push(name);
    // With a salt of another length, bytes could move between the salt and the content.
    if (salt.length === SALT_BYTES && commitment(salt, bytes) === payloads[name]) return true;
    this.#problems.add('payload-altered', `The payload ${quoted(name)} of entry ${seq} is not what was recorded.`, seq);
    return false;
  }

  extra({ seq, name }: Pick<Payload, 'seq' | 'name'>): void {
    const message = `A payload ${quoted(name)} for entry ${seq} is repeated, out of order or was never recorded.`;
    this.#problems.add('payload-extra', message, seq);
  }

  close(entry: Entry): void {
    if (entry.kind === 'erasure' && Array.isArray(entry.body.entries)) {
      for (const seq of entry.body.entries) if (isCount(seq) && this.#absent.delete(seq)) this.erased++;
    }
    if (entry.kind === 'loss' && isCount(entry.body.first) && isCount(entry.body.last)) {
      this.#losses.push({ first: entry.body.first, last: Math.min(entry.body.last, entry.seq - 1) });
    }
    if (!entry.payloads) return;
    if (this.#offered.length < Object.keys(entry.payloads).length) this.#absent.add(entry.seq);
    this.#offered = [];
  }

  /** Call it after the last entry. It walks what is absent, since a loss may claim a range of any length. */
  settleLosses(): void {
    const losses = this.#losses.sort((a, b) => b.first - a.first);
    if (losses.length === 0) return;
    let reach = -1;
    for (const [first, last] of [...this.#absent.stretches()]) {
      for (let seq = first; seq <= last; seq++) {
        while ((losses.at(-1)?.first ?? seq + 1) <= seq) reach = Math.max(reach, losses.pop()?.last ?? -1);
        if (seq <= reach && this.#absent.delete(seq)) this.lost++;
      }
    }
  }

  /** The number of entries that lack a payload which nothing has accounted for. */
  get absent(): number {
    return this.#absent.size;
  }

  reportAbsent(isCalledWithheld = false): void {
    const excuse = isCalledWithheld
      ? ' The bundle calls it withheld, but an export withholds all content or none.'
      : '';
    for (const [first, last] of this.#absent.stretches()) {
      const message = `Content is missing from ${entriesInWords(first, last)}, and no erasure accounts for it.${excuse}`;
      this.#problems.add('payload-missing', message, first, last);
    }
  }
}

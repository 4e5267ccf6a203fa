import { Frontier } from '../merkle.js';
import { formatVerifierKey, type VerifierKey } from '../note.js';
import type { ParsedAnchors } from './anchors.js';
import { CheckpointCheck } from './checkpoints.js';
import { EntryCheck } from './entries.js';
import { PayloadCheck } from './payloads.js';
import { countInWords, Problems, type Trust, type Unchecked, type Verification } from './report.js';

/** What the record says that it is. */
interface Claims {
  /** For the bundle of one run, the size of the whole ledger. */
  readonly partOf?: number;
  readonly withholdsPayloads?: boolean;
}

/** The checks that a bundle and a store share. Its user feeds it the record in order, and then asks for the result. */
export class Verifier {
  readonly problems = new Problems();
  readonly payloads = new PayloadCheck(this.problems);
  readonly own = new CheckpointCheck('own', this.problems, () => this.#key);
  readonly outside = new CheckpointCheck('outside', this.problems, () => this.#key);
  readonly entries: EntryCheck;
  /** Of a complete log. */
  readonly tree = new Frontier();
  /** The number of entries read so far. */
  count = 0;
  readonly #anchors: ParsedAnchors;
  readonly #claims: Claims;

  constructor(anchors: ParsedAnchors, claims: Claims = {}) {
    this.#anchors = anchors;
    this.#claims = claims;
    this.entries = new EntryCheck(this.problems, claims.partOf === undefined);
    for (const checkpoint of anchors.checkpoints) this.outside.expect(checkpoint);
  }

  /** Entry 0's word for the key earns no trust by itself. It does once an outside checkpoint covers entry 0. */
  get #key(): VerifierKey | undefined {
    return this.#anchors.key ?? this.entries.genesis?.key;
  }

  /** Call it for each entry of a complete log, once `entries` and `tree` have it. */
  grown(): void {
    this.count++;
    this.own.reach(this.tree);
    this.outside.reach(this.tree);
  }

  /** Reports what only the end of the record can show. Call it once, before `result`. */
  finish(): void {
    const isWhole = this.entries.lostAt === undefined;
    const end = isWhole ? this.#size : undefined;
    this.entries.finish();
    this.#compareKeys();
    this.own.finish(end);
    this.outside.finish(end);
    if (isWhole && !this.#claims.withholdsPayloads) this.payloads.reportAbsent();
  }

  result(alsoUnchecked: readonly Unchecked[] = []): Verification {
    const facts = {
      ok: this.problems.isEmpty,
      size: this.#size,
      trust: this.#trust,
      uncovered: this.#size - this.outside.matched,
      complete: this.#claims.partOf === undefined,
      problems: this.problems.list(),
      entries: this.count,
      erased: this.payloads.erased,
      withheld: this.#claims.withholdsPayloads ? this.payloads.absent : 0,
      unknownKinds: [...this.entries.unknownKinds],
    };
    return { ...facts, unchecked: [...uncheckedBy(facts, this.entries.lostAt), ...alsoUnchecked] };
  }

  get #size(): number {
    return this.#claims.partOf ?? this.count;
  }

  get #trust(): Trust {
    if (this.outside.matched > 0) return 'checkpoint';
    return this.#anchors.key && this.own.matched > 0 ? 'key' : 'none';
  }

  #compareKeys(): void {
    const [given, named] = [this.#anchors.key, this.entries.genesis?.key].map((key) => key && formatVerifierKey(key));
    if (!given || !named || given === named) return;
    const message = 'Entry 0 names another key than yours. This is another ledger, or the ledger was replaced.';
    this.problems.add('key-mismatch', message);
  }
}

function* uncheckedBy(facts: Omit<Verification, 'unchecked'>, lostAt: number | undefined): Generator<Unchecked> {
  const { trust, uncovered, complete, withheld, unknownKinds } = facts;
  if (trust === 'none') {
    yield { code: 'signer', message: 'Who signed it. Without a key or checkpoint of your own, a forgery would pass.' };
  }
  if (trust !== 'checkpoint') {
    const message = `Whether the key's holder rewrote or cut it. No checkpoint of yours covers its ${countInWords(uncovered)}.`;
    yield { code: 'history', message };
  } else if (uncovered > 0) {
    const message = `Whether the key's holder rewrote the last ${countInWords(uncovered)}, which no checkpoint of yours covers.`;
    yield { code: 'tail', message };
  }
  if (!complete) {
    const message = 'Whether entries of the run were left out. Only a bundle of the whole ledger can show that.';
    yield { code: 'completeness', message };
  }
  if (withheld > 0) {
    yield { code: 'payloads', message: `The content of ${countInWords(withheld)}, which the export withheld.` };
  }
  if (unknownKinds.length > 0) {
    const message = `The meaning of kinds that this version does not know: ${unknownKinds.join(', ')}. They were hashed.`;
    yield { code: 'kinds', message };
  }
  if (lostAt !== undefined) {
    yield { code: 'rest', message: `The order and content of the entries from position ${lostAt} on.` };
  }
}

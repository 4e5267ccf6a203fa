import type { Entry } from '../../model/entry.js';
import type { Checkpoint } from '../checkpoint.js';
import { Frontier, type Hash } from '../merkle.js';
import { formatVerifierKey, type VerifierKey } from '../note.js';
import { sameBytes } from '../primitives.js';
import { KeyChain } from '../rotation.js';
import type { ParsedAnchors } from './anchors.js';
import { CheckpointCheck } from './checkpoints.js';
import { EntryCheck } from './entries.js';
import { PayloadCheck } from './payloads.js';
import { countInWords, Problems, type Trust, type Unchecked, type Verification } from './report.js';
import { WitnessCheck } from './witnesses.js';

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
  readonly own = new CheckpointCheck('own', this);
  readonly outside = new CheckpointCheck('outside', this);
  readonly cosigned = new CheckpointCheck('cosigned', this);
  readonly entries: EntryCheck;
  /** Of a complete log. */
  readonly tree = new Frontier();
  /** The number of entries read so far. */
  count = 0;
  readonly #anchors: ParsedAnchors;
  readonly #claims: Claims;
  readonly #witnesses: WitnessCheck;
  #chain: KeyChain | undefined;

  constructor(anchors: ParsedAnchors, claims: Claims = {}) {
    this.#anchors = anchors;
    this.#claims = claims;
    this.#witnesses = new WitnessCheck(anchors.witnesses, anchors.threshold, this.problems);
    this.entries = new EntryCheck(this.problems, claims.partOf === undefined);
    for (const checkpoint of anchors.checkpoints) this.outside.expect(checkpoint);
  }

  /** The record's word for its keys earns no trust by itself. It does if the user's key or checkpoint bears it out. */
  get #keys(): KeyChain | undefined {
    const first = this.entries.genesis?.key ?? this.#anchors.key;
    this.#chain ??= first && new KeyChain(first);
    return this.#chain;
  }

  keyAt(size: number): VerifierKey | undefined {
    return this.#keys?.at(size);
  }

  credit(checkpoint: Checkpoint): void {
    this.#witnesses.credit(checkpoint);
  }

  /** `before` is the root over all the entries before this one. */
  rotate(entry: Entry<'key-rotation'>, before: Hash): void {
    const { seq } = entry;
    const rotation = this.#keys?.follow(entry);
    if (rotation && sameBytes(rotation.root, before)) return;
    const fault = rotation ? 'and the key before signed that for another history' : 'which the key before did not sign';
    this.problems.add('rotation-invalid', `Entry ${seq} is a change of the ledger's key, ${fault}.`, seq);
  }

  /** Call it for each entry of a complete log, once `entries` and `tree` have it. */
  grown(): void {
    this.count++;
    this.own.reach(this.tree);
    this.outside.reach(this.tree);
    this.cosigned.reach(this.tree);
  }

  /** Reports what only the end of the record can show. Call it once, before `result`. */
  finish(): void {
    const isWhole = this.entries.lostAt === undefined;
    const end = isWhole ? this.#size : undefined;
    this.entries.finish();
    this.own.finish(end);
    this.outside.finish(end);
    this.cosigned.finish(end);
    this.#compareKeys();
    this.#witnesses.finish();
    this.payloads.settleLosses();
    if (isWhole && !this.#withholds) this.payloads.reportAbsent(this.#claims.withholdsPayloads);
  }

  result(alsoUnchecked: readonly Unchecked[] = []): Verification {
    const trust = this.#trust;
    const covered = trust === 'none' ? 0 : Math.max(this.outside.matched, this.#witnesses.covered);
    const facts = {
      ok: this.problems.isEmpty,
      ...this.#identity,
      size: this.#size,
      trust,
      uncovered: this.#size - covered,
      witnesses: this.#witnesses.witnesses,
      complete: this.#claims.partOf === undefined,
      problems: this.problems.list(),
      entries: this.count,
      erased: this.payloads.erased,
      lost: this.payloads.lost,
      withheld: this.#withholds ? this.payloads.absent : 0,
      unknownKinds: [...this.entries.unknownKinds],
    };
    return { ...facts, unchecked: [...uncheckedBy(facts, this.entries.lostAt), ...alsoUnchecked] };
  }

  /** An export withholds all content or none. Otherwise anyone could remove what they liked, and call it withheld. */
  get #withholds(): boolean {
    return this.#claims.withholdsPayloads === true && !this.payloads.hasAny;
  }

  get #identity(): Pick<Verification, 'origin' | 'keys'> {
    const { genesis } = this.entries;
    if (!genesis) return { origin: null, keys: [] };
    const later = this.#keys?.rotations.map(({ key }) => key) ?? [];
    return { origin: genesis.body.origin, keys: [genesis.key, ...later].map(formatVerifierKey) };
  }

  get #size(): number {
    return this.#claims.partOf ?? this.count;
  }

  get #trust(): Trust {
    const { key } = this.#anchors;
    const since = key && this.#keys?.since(key);
    if (key && since === undefined) return 'none';
    const isSigned = since !== undefined && this.own.matched >= since;
    if (!isSigned && this.outside.matched === 0) return 'none';
    if (this.#witnesses.covered > 0) return 'witnessed';
    return this.outside.matched > 0 ? 'checkpoint' : 'key';
  }

  #compareKeys(): void {
    const { key } = this.#anchors;
    if (!key) return;
    const since = this.#keys?.since(key);
    // Anyone can name a key in a rotation. Only a checkpoint from then on shows that its holder agrees.
    const isOnlyNamed = since !== undefined && since > Math.max(1, this.own.matched) && this.problems.isEmpty;
    if (since !== undefined && !isOnlyNamed) return;
    const message =
      'Yours is none of the keys that signed this record. It is another ledger, was replaced, or is older than your key.';
    this.problems.add('key-mismatch', message);
  }
}

function* uncheckedBy(facts: Omit<Verification, 'unchecked'>, lostAt: number | undefined): Generator<Unchecked> {
  const { trust, uncovered, complete, lost, withheld, unknownKinds } = facts;
  if (trust === 'none') {
    yield { code: 'signer', message: 'Who signed it. Without a key or checkpoint of your own, a forgery would pass.' };
  }
  if (trust === 'none' || trust === 'key') {
    const message = `Whether the key's holder rewrote or cut it. No witness or checkpoint of yours covers its ${countInWords(uncovered)}.`;
    yield { code: 'history', message };
  } else if (uncovered > 0) {
    const lack = trust === 'witnessed' ? 'too few of your witnesses cosigned' : 'no checkpoint of yours covers';
    yield {
      code: 'tail',
      message: `Whether the key's holder rewrote the last ${countInWords(uncovered)}, which ${lack}.`,
    };
  }
  if (trust === 'witnessed') {
    const message =
      'Whether the ledger has later entries. A cosignature speaks only for the time at which it was made.';
    yield { code: 'later', message };
  }
  if (!complete) {
    const message = 'Whether entries of the run were left out. Only a bundle of the whole ledger can show that.';
    yield { code: 'completeness', message };
  }
  if (lost > 0) {
    const message = `The content of ${countInWords(lost)}, which the ledger records as lost with its database.`;
    yield { code: 'payloads', message };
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

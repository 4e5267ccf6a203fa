import { type Body, type Entry, FORMAT_VERSION } from '../../model/entry.js';
import { isKnownKind } from '../../model/known-kinds.js';
import { keyIn, type VerifierKey } from '../note.js';
import { isCount } from '../proofs.js';
import type { ProblemCode, Problems } from './report.js';
import { isFields, objectIn } from './text.js';

const LISTED_KINDS = 100;
const KIND_PATTERN = /^[a-z][a-z0-9-]{0,63}$/;
const CARRIAGE_RETURN = 0x0d;
/** How a byte-order mark begins, in UTF-8 and in either UTF-16. */
const MARK_STARTS = [0xef, 0xfe, 0xff];

/** Checks what can be told from the entries alone: their form, their order and entry 0. */
export class EntryCheck {
  readonly unknownKinds = new Set<string>();
  genesis: { readonly body: Body<'genesis'>; readonly key: VerifierKey } | undefined;
  /** Where the sequence was lost. Whatever was said about later entries would only be an echo of that. */
  lostAt: number | undefined;
  readonly #problems: Problems;
  readonly #isComplete: boolean;
  #next = 0;
  #time = 0;

  constructor(problems: Problems, isComplete: boolean) {
    this.#problems = problems;
    this.#isComplete = isComplete;
  }

  /** The entry, unless it or one before it is too damaged to be read in its place. */
  take(bytes: Uint8Array): Entry | undefined {
    if (this.lostAt !== undefined) return undefined;
    const fields = bytes.at(-1) === CARRIAGE_RETURN ? undefined : objectIn(bytes);
    if (typeof fields?.v === 'number' && fields.v !== FORMAT_VERSION) {
      const cause = 'It was altered, or it needs a newer Custody.';
      return this.lose('version-unknown', `${this.#place()} is of format ${fields.v}, not ${FORMAT_VERSION}. ${cause}`);
    }
    if (!hasEnvelope(fields)) return this.lose('entry-malformed', `${this.#place()} ${malformation(bytes)}`);
    const { seq, time, kind } = fields;
    if (this.#isComplete || this.#next === 0 ? seq !== this.#next : seq < this.#next) {
      const cause = 'Entries were removed, added or reordered.';
      return this.lose('entry-misplaced', `${this.#place()} calls itself entry ${seq}. ${cause}`);
    }
    if (time < this.#time) this.#problems.add('time-reversed', `Entry ${seq} is dated before the one before it.`, seq);
    if (seq === 0 || kind === 'genesis') this.#takeGenesis(fields);
    if (!isKnownKind(kind) && this.unknownKinds.size < LISTED_KINDS) this.unknownKinds.add(kind);
    this.#next = seq + 1;
    this.#time = time;
    return fields;
  }

  lose(code: ProblemCode, message: string, at = this.#next): undefined {
    if (this.lostAt === undefined) this.#problems.add(code, message, at);
    this.lostAt ??= at;
    return undefined;
  }

  finish(): void {
    if (this.#next === 0) this.lose('genesis-invalid', 'There are no entries, not even entry 0. The log was emptied.');
  }

  #place(): string {
    return this.#isComplete || this.#next === 0
      ? `The entry at position ${this.#next}`
      : `The line after entry ${this.#next - 1}`;
  }

  #takeGenesis(entry: Entry): void {
    const key = entry.seq === 0 && entry.kind === 'genesis' ? genesisKey(entry.body) : undefined;
    if (key) this.genesis = { body: entry.body as Body<'genesis'>, key };
    else {
      const message = "Entry 0, and no other, must be the genesis that gives the ledger's origin and key.";
      this.#problems.add('genesis-invalid', message, entry.seq);
    }
  }
}

function hasEnvelope(fields: unknown): fields is Entry {
  if (!isFields(fields)) return false;
  const { v, seq, time, kind, id, basis, body, payloads } = fields;
  return (
    v === FORMAT_VERSION &&
    isCount(seq) &&
    typeof time === 'number' &&
    typeof kind === 'string' &&
    (isKnownKind(kind) || KIND_PATTERN.test(kind)) &&
    typeof id === 'string' &&
    typeof basis === 'string' &&
    isFields(body) &&
    (payloads === undefined || isFields(payloads))
  );
}

function malformation(bytes: Uint8Array): string {
  const remedy = 'Entries are hashed byte for byte, so get a copy that was not opened and saved as text.';
  if (bytes.at(-1) === CARRIAGE_RETURN) return `has a Windows line ending. ${remedy}`;
  if (MARK_STARTS.includes(bytes[0] ?? 0)) return `starts with a byte-order mark. ${remedy}`;
  return bytes.length === 0 ? `is a blank line. ${remedy}` : 'is not a JSON object with the fields of an entry.';
}

function genesisKey({ origin, key, digestKey }: Body<'genesis'>): VerifierKey | undefined {
  const parsed = keyIn(key);
  return parsed?.name === origin && typeof digestKey === 'string' ? parsed : undefined;
}

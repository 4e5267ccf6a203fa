import { counted } from '../../model/counted.js';

/** Codes are stable; messages are for people. `docs/verify.md` explains each. Later versions may add codes. */
export type ProblemCode =
  | 'bundle-malformed'
  | 'checkpoint-missing'
  | 'checkpoint-malformed'
  | 'checkpoint-signature'
  | 'checkpoint-unproven'
  | 'key-mismatch'
  | 'rotation-invalid'
  | 'cosignature-invalid'
  | 'witnesses-too-few'
  | 'genesis-invalid'
  | 'entry-malformed'
  | 'entry-misplaced'
  | 'entry-altered'
  | 'entry-unsigned'
  | 'version-unknown'
  | 'time-reversed'
  | 'log-truncated'
  | 'history-differs'
  | 'payload-altered'
  | 'payload-missing'
  | 'payload-extra'
  | 'tree-mismatch'
  | 'id-mismatch'
  | 'index-missing'
  | 'index-extra'
  | 'tally-mismatch'
  | 'store-damaged'
  | 'archive-forked'
  | 'archive-gap';

export interface Problem {
  readonly code: ProblemCode;
  /** The positions of the first and last entries that it may concern. Absent if it concerns none in particular. */
  readonly first?: number;
  readonly last?: number;
  readonly message: string;
}

/** Something that a verification could not establish. It is no sign of tampering. */
export interface Unchecked {
  readonly code:
    | 'signer'
    | 'history'
    | 'tail'
    | 'later'
    | 'unsigned'
    | 'completeness'
    | 'payloads'
    | 'kinds'
    | 'index'
    | 'lock'
    | 'rest';
  readonly message: string;
}

/** The strongest thing from outside that the entries were found to match. Later versions may add stronger ones. */
export type Trust = 'none' | 'key' | 'checkpoint' | 'witnessed';

/** What one of your witnesses vouches for. */
export interface Witnessed {
  readonly name: string;
  /** It cosigned this many of the ledger's first entries. */
  readonly size: number;
  /** When, by its own clock, that was the most that it had seen of the ledger. In RFC 3339. */
  readonly time: string;
}

export interface Verification {
  /** No problem was found. With a `trust` of `none`, that means only that the record agrees with itself. */
  readonly ok: boolean;
  /** The ledger's name, as entry 0 gives it, or null if that cannot be read. `trust` says whether to believe it. */
  readonly origin: string | null;
  /** The ledger's verifier keys as its entries give them, from the first to the one in force. */
  readonly keys: readonly string[];
  /** The number of entries in the ledger. */
  readonly size: number;
  readonly trust: Trust;
  /** How many of the latest entries neither an outside checkpoint nor enough witnesses cover. */
  readonly uncovered: number;
  /** Those of your witnesses that cosigned this history, furthest first. */
  readonly witnesses: readonly Witnessed[];
  /** False for the bundle of one run. */
  readonly complete: boolean;
  /** Earliest first. */
  readonly problems: readonly Problem[];
  readonly unchecked: readonly Unchecked[];
  /** The number of entries that were read. */
  readonly entries: number;
  /** The number of entries whose payloads an erasure removed. */
  readonly erased: number;
  /** The number of entries that came back from an archive without their payloads, as a `loss` records. */
  readonly lost: number;
  /** The number of entries whose payloads the export left out, and said so. */
  readonly withheld: number;
  readonly unknownKinds: readonly string[];
}

const LISTED_PER_CODE = 20;

/** The problems found so far. Only the first few of each code are kept, so wholesale damage takes no memory. */
export class Problems {
  readonly #listed: Problem[] = [];
  readonly #counts = new Map<ProblemCode, number>();

  get isEmpty(): boolean {
    return this.#listed.length === 0;
  }

  add(code: ProblemCode, message: string, first?: number, last = first): void {
    const count = (this.#counts.get(code) ?? 0) + 1;
    this.#counts.set(code, count);
    if (count <= LISTED_PER_CODE) this.#listed.push({ code, ...(first === undefined ? {} : { first, last }), message });
  }

  list(): Problem[] {
    const sorted = this.#listed.toSorted((a, b) => (a.last ?? -1) - (b.last ?? -1));
    for (const [code, count] of this.#counts) {
      if (count <= LISTED_PER_CODE) continue;
      sorted.push({ code, message: `${count - LISTED_PER_CODE} more problems of this kind are not listed.` });
    }
    return sorted;
  }
}

export function entriesInWords(first: number, last: number): string {
  return first === last ? `entry ${first}` : `entries ${first} to ${last}`;
}

export function countInWords(entries: number): string {
  return counted(entries, 'entry', 'entries');
}

/** Text from the record, which may be of any length. */
export function quoted(text: string): string {
  return JSON.stringify(text.slice(0, 80));
}

import type { Entry } from '../model/entry.js';
import { CustodyError, DamageError, messageOf } from '../model/errors.js';
import { parseCheckpoint, type SignedCheckpoint } from '../proof/checkpoint.js';
import type { TreeNode } from '../proof/merkle.js';
import { sameBytes, utf8 } from '../proof/primitives.js';
import { type Anchors, parseAnchors } from '../proof/verifier/anchors.js';
import type { CheckpointCheck } from '../proof/verifier/checkpoints.js';
import { countInWords, entriesInWords, type Unchecked, type Verification } from '../proof/verifier/report.js';
import { Verifier } from '../proof/verifier/verifier.js';
import type { Flaw } from '../store/driver.js';
import { checksumOf, type EntryRow, type PayloadRow, type Tables } from '../store/tables.js';
import { type Index, Indexer } from './indexing.js';
import { LedgerKeys } from './keys.js';
import { type Pace, type Pause, pacing } from './pacing.js';
import { entryPages, storedSize, withPayloads } from './pages.js';
import { growTree } from './tree.js';
import { IndexCheck } from './verify-index.js';

export interface VerifyOptions extends Anchors {
  /** The folder that holds the keys, which the index needs. */
  readonly data: string;
  readonly indexes: readonly Index[];
  readonly pace?: Pace;
  /** The database's own check of its pages. It is told whether the rows were found sound. */
  readonly inspect?: (isSound: boolean) => Promise<Flaw[]> | Flaw[];
}

const ATTEMPTS = 3;

/** Checks a tenant's rows as they stand, taking no lock and writing nothing. */
export async function verifyStore(tables: Tables, options: VerifyOptions): Promise<Verification> {
  for (let attempt = 1; ; attempt++) {
    const result = await new StoreCheck(tables, options).run();
    // Appends leave what was read as it was. An erasure does not, and its entry may lie past where the check ended.
    const isUnreadable = result.problems.some(({ code }) => code === 'store-damaged');
    if (result.ok || isUnreadable || attempt === ATTEMPTS || !(await hasErasureFrom(tables, result.size)))
      return result;
  }
}

export async function hasErasureFrom(tables: Tables, start: number): Promise<boolean> {
  for await (const page of entryPages(tables, start, await storedSize(tables))) {
    if (page.some(({ bytes }) => String(bytes).includes('"kind":"erasure"'))) return true;
  }
  return false;
}

class StoreCheck {
  readonly #tables: Tables;
  readonly #options: VerifyOptions;
  readonly #verifier: Verifier;
  readonly #pause: Pause;
  #index: IndexCheck | undefined;
  #whyNoIndex = 'Repair the problems above first.';
  /** Why payloads cannot be decrypted, if they cannot. */
  #whyNoContent: string | undefined;
  #isTreeSound = true;
  #isIndexChecked = false;
  /** What is being read, for when the database cannot read it. */
  #reading = 'the checkpoints or the last entry';
  /** The first entry whose bytes do not match the checksum beside them. */
  #altered: number | undefined;

  constructor(tables: Tables, options: VerifyOptions) {
    this.#tables = tables;
    this.#options = options;
    this.#pause = pacing(options.pace);
    this.#verifier = new Verifier(parseAnchors(options));
  }

  async run(): Promise<Verification> {
    const { problems } = this.#verifier;
    try {
      await this.#checkRows();
    } catch (error) {
      if (!(error instanceof DamageError)) throw error;
      problems.add('store-damaged', `The check ended while it read ${this.#reading}. ${error.damage}.`);
    }
    for (const flaw of (await this.#options.inspect?.(problems.isEmpty)) ?? []) {
      problems.add('store-damaged', flawInWords(flaw));
    }
    return this.#verifier.result([...this.#unchecked(this.#isIndexChecked)]);
  }

  async #checkRows(): Promise<void> {
    const verifier = this.#verifier;
    // In this order, a checkpoint that a writer adds meanwhile never seems to lie past the end.
    for (const cosigned of await this.#tables.cosignatures()) this.#expect(cosigned, verifier.cosigned);
    const latest = await this.#tables.latestCheckpoint();
    const size = await storedSize(this.#tables);
    if (!latest) verifier.problems.add('checkpoint-missing', 'The store has no checkpoint. They were removed.');
    else if (latest.size > size) this.#expect(latest);
    this.#whyNoContent = await whyNoContent(this.#tables);
    this.#reading = 'the first entries';
    for await (const page of entryPages(this.#tables, 0, size)) await this.#checkPage(page);
    await this.#checkEdges(size);
    verifier.finish();
    // A checkpoint says more about an altered entry, but none covers the latest.
    if (this.#altered !== undefined && verifier.problems.isEmpty) {
      const message = `Entry ${this.#altered} does not match the checksum that was stored with it.`;
      verifier.problems.add('entry-altered', message, this.#altered);
    }
    this.#reading = 'the index';
    const index = verifier.problems.isEmpty ? this.#index : undefined;
    await index?.compare(size);
    this.#isIndexChecked = index !== undefined;
    // They are no part of the record, but no action can end while their table is unreadable.
    this.#reading = 'the credentials of waiting calls';
    await this.#tables.withholding();
  }

  async #checkPage(page: readonly EntryRow[]): Promise<void> {
    const verifier = this.#verifier;
    const checkpoints = await this.#tables.checkpointsBelow(verifier.count + page.length + 1, page.length);
    for (const stored of checkpoints) if (stored.size > verifier.count) this.#expect(stored);
    const nodes: TreeNode[] = [];
    const isReadable = this.#whyNoContent === undefined;
    const unread = new Set(isReadable ? [] : await this.#tables.seqsWithPayloads(page.map(({ seq }) => seq)));
    for await (const batch of withPayloads(this.#tables, page, isReadable ? undefined : [])) {
      for (const { row, payloads } of batch) {
        const bytes = String(row.bytes);
        if (row.checksum !== checksumOf(bytes)) this.#altered ??= row.seq;
        const entry = verifier.entries.take(utf8(bytes));
        if (entry?.kind === 'key-rotation') verifier.rotate(entry, verifier.tree.root());
        nodes.push(...growTree(verifier.tree, [{ ...row, bytes }]));
        verifier.grown();
        if (entry) this.#checkRow(unread.has(row.seq) ? { ...entry, payloads: undefined } : entry, row, payloads);
        await this.#pause();
      }
    }
    this.#reading = 'the tree';
    if (this.#isTreeSound && verifier.entries.lostAt === undefined) await this.#checkNodes(nodes);
    this.#reading = 'the index of ids';
    if (verifier.problems.isEmpty) await this.#checkIds(page);
    this.#reading = `the entries, payloads and checkpoints from position ${verifier.count} on`;
  }

  async #checkIds(page: readonly EntryRow[]): Promise<void> {
    const found = await this.#tables.positionsOf(page.map(({ id }) => id));
    const positions = new Map(found.map(({ id, seq }) => [id, seq]));
    for (const { seq } of page.filter(({ id, seq }) => positions.get(id) !== seq)) {
      const message = `The index of ids does not lead to entry ${seq}. \`custody reindex\` rebuilds it.`;
      this.#verifier.problems.add('id-mismatch', message, seq);
    }
  }

  #expect({ size, note }: SignedCheckpoint, check: CheckpointCheck = this.#verifier.own): void {
    try {
      const checkpoint = parseCheckpoint(note);
      if (checkpoint.size !== size) throw new Error(`It gives its size as ${checkpoint.size}.`);
      check.expect(checkpoint);
    } catch (error) {
      const message = `The stored checkpoint of size ${size} is damaged. ${messageOf(error)}`;
      this.#verifier.problems.add('checkpoint-malformed', message);
    }
  }

  #checkRow(entry: Entry, row: EntryRow, stored: readonly PayloadRow[]): void {
    const { problems, payloads, entries } = this.#verifier;
    const { seq } = entry;
    if (row.seq !== seq) {
      entries.lose('entry-misplaced', `Entry ${seq} is stored at position ${row.seq}.`, seq);
      return;
    }
    if (row.id !== entry.id) problems.add('id-mismatch', `Entry ${seq} is stored under another id than its own.`, seq);
    const sound = stored.filter((payload) => payloads.offer(entry, payload));
    payloads.close(entry);
    if (seq === 0) this.#openIndex();
    this.#index?.expect(entry, sound);
  }

  #openIndex(): void {
    const { entries, problems } = this.#verifier;
    if (!entries.genesis) return;
    try {
      const { digest } = LedgerKeys.load(this.#options.data, entries.genesis.body);
      this.#index = new IndexCheck(this.#tables, new Indexer(this.#options.indexes, digest), problems, this.#pause);
    } catch (error) {
      if (!(error instanceof CustodyError && error.code === 'missing-keys')) throw error;
      this.#whyNoIndex = error.message;
    }
  }

  /** Only the first difference is reported, since every node above it differs too. */
  async #checkNodes(nodes: readonly TreeNode[]): Promise<void> {
    const stored = await this.#tables.nodeHashes(nodes);
    const wrong = nodes.find(({ hash }, at) => !sameBytes(hash, asBytes(stored[at])));
    if (!wrong) return;
    const [first, last] = [wrong.index * 2 ** wrong.level, (wrong.index + 1) * 2 ** wrong.level - 1];
    const message =
      `The stored tree differs from ${entriesInWords(first, last)}. ` +
      'If the entries match their checkpoints, `custody reindex` rebuilds it.';
    this.#verifier.problems.add('tree-mismatch', message, first, last);
    this.#isTreeSound = false;
  }

  /** Rows that lie outside the positions that were read. */
  async #checkEdges(size: number): Promise<void> {
    const { entries, problems, count } = this.#verifier;
    if (count < size) entries.lose('entry-misplaced', `Entries are missing from position ${count} on.`);
    if ((await this.#tables.entriesBetween(Number.MIN_SAFE_INTEGER, 0)).length > 0) {
      problems.add('entry-misplaced', 'The store has entries before entry 0.');
    }
    const [before] = await this.#tables.payloadSizesBetween(Number.MIN_SAFE_INTEGER, 0);
    const after = (await this.#tables.payloadSizesBetween(size, Number.MAX_SAFE_INTEGER)).at(-1);
    const stray = before ?? (after && after.seq >= (await storedSize(this.#tables)) ? after : undefined);
    if (stray && count > 0)
      problems.add('payload-extra', `The store has content for entry ${stray.seq}, which does not exist.`, stray.seq);
  }

  *#unchecked(isIndexChecked: boolean): Generator<Unchecked> {
    const { count, own, outside, problems } = this.#verifier;
    const unsigned = count - Math.max(own.matched, outside.matched);
    if (unsigned > 0 && problems.isEmpty) {
      const message =
        `The last ${countInWords(unsigned)}, which nothing has signed yet. ` +
        'That is normal while a ledger is being written; `custody checkpoint` signs them.';
      yield { code: 'unsigned', message };
    }
    if (this.#whyNoContent)
      yield { code: 'payloads', message: `The content, which is encrypted. ${this.#whyNoContent}` };
    if (!isIndexChecked) yield { code: 'index', message: `The index, on which answers rely. ${this.#whyNoIndex}` };
  }
}

export function flawInWords({ table, detail }: Flaw): string {
  return `The database's table "${table}", or an index of it, is damaged (${detail}).`;
}

async function whyNoContent(tables: Tables): Promise<string | undefined> {
  try {
    await tables.cipher();
    return undefined;
  } catch (error) {
    if (error instanceof CustodyError && error.code === 'missing-keys') return error.message;
    if (error instanceof CustodyError && error.code === 'tampered') return 'Entry 0, which names its keys, is damaged.';
    throw error;
  }
}

function asBytes(value: unknown): Uint8Array {
  return value instanceof Uint8Array ? value : new Uint8Array();
}

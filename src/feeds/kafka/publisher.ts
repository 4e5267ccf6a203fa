import { createHash } from 'node:crypto';
import { committedCursor, DurableFollower } from '../../ledger/follower.js';
import { ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import { CustodyError } from '../../model/errors.js';
import { requireWhole } from '../selection.js';
import type { KafkaProducer } from './producer.js';
import type { KafkaRecord, Route } from './protocol.js';
import type { Stream } from './streams.js';

/** Small, so that reading a page never keeps a request waiting for long. */
const PAGE_ENTRIES = 200;
/** A broker takes a batch of about 1 MiB by default, and a character is at most three bytes. */
const BATCH_CHARS = 256 * 1024;
/** Each move of the cursor is a permanent entry, so a crash may repeat this much. */
const SAVE_EVERY_MS = 60_000;

/** How far this server has published to one partition. */
interface Progress {
  readonly partition: string;
  readonly follower: DurableFollower;
  /** The size of the latest checkpoint that it has published. */
  signed: number;
  /** Entries other than cursors lie between the cursor and the follower. Else each move would call for the next. */
  isUnsaved: boolean;
}

/**
 * Publishes one ledger to one topic, at least once and in order.
 *
 * A batch is sent only when Kafka has all that lies before it, and a partition takes a batch whole or not at all. So
 * a crash, a late request or a second publisher can repeat records, but never puts one ahead of an earlier one. The
 * cursor is that of one partition: a new topic, or a tenant's new partition, is given the ledger from entry 0.
 */
export class Publisher {
  readonly #ledger: Ledger;
  readonly #producer: KafkaProducer;
  readonly #route: Route;
  readonly #stream: Stream;
  /** The start of the name of each of its cursors. */
  readonly #job: string;
  #progress: Progress | undefined;
  #savedAt = Number.NEGATIVE_INFINITY;
  /** The latest of its cursors that `position` has found, and when it last looked. */
  #seen: { readonly reader?: string; readonly since?: number } = {};

  constructor(ledger: Ledger, producer: KafkaProducer, topic: string, stream: Stream) {
    this.#ledger = ledger;
    this.#producer = producer;
    this.#route = { topic, tenant: ledger.options.tenant };
    this.#stream = stream;
    this.#job = `kafka-${stream.name}:${shortHash(topic)}`;
  }

  /** It throws at a batch that Kafka did not take, and starts from that page the next time. */
  async catchUp(stopping: AbortSignal): Promise<void> {
    if (!(await this.#leads())) return;
    this.#progress ??= await this.#resume(await this.#producer.ask(this.#route, undefined, stopping));
    const progress = this.#progress;
    const { follower } = progress;
    const size = await this.#ledger.size();
    // A checkpoint may be signed after its entries were published.
    if (follower.position === size) await this.#publish(progress, [], stopping);
    for await (const page of follower.pages(() => stopping.aborted, PAGE_ENTRIES)) {
      const start = follower.position;
      requireWhole(page, start, Math.min(start + PAGE_ENTRIES, size));
      await this.#publish(progress, page, stopping);
      follower.position = start + page.length;
      progress.isUnsaved ||= page.some(({ kind }) => kind !== 'cursor');
      await follower.saveIfFarBehind(follower.position);
      if (!(await this.#leads())) return;
    }
    if (performance.now() - this.#savedAt >= SAVE_EVERY_MS) await this.save();
  }

  /** Moves the cursor past what has been published. */
  async save(): Promise<void> {
    const progress = this.#progress;
    if (!progress?.isUnsaved) return;
    await progress.follower.save(progress.follower.position);
    progress.isUnsaved = false;
    this.#savedAt = performance.now();
  }

  /** How many entries Kafka is known to have. A server that is not publishing knows only what the cursor says. */
  async position(): Promise<number> {
    if (this.#progress) return this.#progress.follower.position;
    const reader = await this.#latestReader();
    if (reader === undefined) return 0;
    const position = await committedCursor(this.#ledger, reader);
    const next = await this.#ledger.between(position, position + PAGE_ENTRIES);
    return next.find(({ kind }) => kind !== 'cursor')?.seq ?? position + next.length;
  }

  /** Whoever takes the lead again starts from the cursor, where the last leader left it. */
  async #leads(): Promise<boolean> {
    const leads = await this.#ledger.leads(this.#job);
    if (!leads) this.#progress = undefined;
    return leads;
  }

  async #resume(partition: string): Promise<Progress> {
    const follower = await DurableFollower.resume(this.#ledger, `${this.#job}:${shortHash(partition)}`);
    return { partition, follower, signed: 0, isUnsaved: false };
  }

  async #publish(progress: Progress, page: readonly Entry[], stopping: AbortSignal): Promise<void> {
    const { partition, follower, signed } = progress;
    const all = await this.#stream.records(page, follower.position, signed);
    for (const records of batchesOf(all)) {
      const reached = await this.#producer.ask(this.#route, { partition, records }, stopping);
      if (reached === partition) continue;
      this.#progress = await this.#resume(reached);
      throw new CustodyError(
        'unavailable',
        "The topic was made anew or given more partitions. The tenant's new partition will be given the whole ledger.",
      );
    }
    progress.signed = all.findLast(({ type }) => type === 'checkpoint')?.position ?? signed;
  }

  /** Without asking Kafka, which may be down. Each cursor entry is read at most about once. */
  async #latestReader(): Promise<string | undefined> {
    let { reader, since } = this.#seen;
    for await (const page of this.#ledger.scan(ofKind('cursor'), { order: 'newest', since })) {
      since = Math.max(since ?? 0, page[0]?.time ?? 0);
      const own = page.find((entry) => isKind(entry, 'cursor') && entry.body.reader.startsWith(this.#job));
      if (!isKind(own, 'cursor')) continue;
      reader = own.body.reader;
      break;
    }
    this.#seen = { reader, since };
    return reader;
  }
}

function* batchesOf(records: readonly KafkaRecord[]): Generator<KafkaRecord[]> {
  let [batch, chars]: [KafkaRecord[], number] = [[], 0];
  for (const record of records) {
    if (batch.length > 0 && chars + record.text.length > BATCH_CHARS) {
      yield batch;
      [batch, chars] = [[], 0];
    }
    batch.push(record);
    chars += record.text.length;
  }
  if (batch.length > 0) yield batch;
}

/** A cursor's name is permanent and short, so it holds none of the user's text. */
function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

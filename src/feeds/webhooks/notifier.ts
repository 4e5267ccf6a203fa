import { setImmediate as nextTurn } from 'node:timers/promises';
import { actionOf } from '../../gate/actions.js';
import { committedCursor, moveCursor } from '../../ledger/cursor.js';
import type { Ledger } from '../../ledger/ledger.js';
import { outcomeOf } from '../../model/action.js';
import { type Entry, isKind } from '../../model/entry.js';
import { type Event, eventOf } from './events.js';
import { type Endpoint, send } from './send.js';

const READER = 'webhooks';
const PAGE = 1000;
/** Where nothing was sent, the cursor only spares the next start some reading. */
const CURSOR_STRIDE = 10_000;

interface Notifying {
  readonly endpoint: Endpoint;
  readonly serverUrl: string;
  readonly tenant: string;
  /** When the server started. On first use, what had ended by then is not news. */
  readonly started: number;
}

/**
 * Sends one ledger's events in order, each at least once. Of several servers only the one that leads sends, and it moves
 * the cursor after each delivery, so that a crash repeats at most the event that was in flight.
 */
export class Notifier {
  readonly #ledger: Ledger;
  readonly #notifying: Notifying;
  #position = 0;
  #saved = 0;
  #hasSent = false;

  constructor(ledger: Ledger, notifying: Notifying) {
    this.#ledger = ledger;
    this.#notifying = notifying;
  }

  /** It throws at an event that was not accepted, and starts from that one the next time. */
  async catchUp(stopping: AbortSignal): Promise<void> {
    if (this.#saved === 0) await this.#findPlace(stopping);
    if (this.#hasSent) await this.#save();
    for await (const entry of this.#entries(stopping)) {
      const event = await eventOf(this.#ledger, entry);
      if (event && !(await this.#deliver(entry, event))) return;
      this.#position = entry.seq + 1;
      if (this.#hasSent) await this.#save();
    }
    if (this.#position - this.#saved >= CURSOR_STRIDE) await this.#save();
  }

  /** A ledger with no cursor starts from the oldest action that still needs a person. */
  async #findPlace(stopping: AbortSignal): Promise<void> {
    this.#position = this.#saved = await committedCursor(this.#ledger, READER);
    if (this.#saved > 0) return;
    for await (const entry of this.#entries(stopping)) {
      if (entry.seq > 0 && (entry.time >= this.#notifying.started || (await this.#isOpen(entry)))) break;
      this.#position = entry.seq + 1;
    }
    if (!stopping.aborted) await this.#save();
  }

  async #isOpen(entry: Entry): Promise<boolean> {
    const ledger = this.#ledger;
    const event = await eventOf(ledger, entry);
    const subject = event && (await ledger.get(event.data.id));
    if (!isKind(subject, 'action')) return false;
    return ['pending', 'unknown'].includes(outcomeOf(await actionOf(ledger, subject), ledger.now));
  }

  async *#entries(stopping: AbortSignal): AsyncGenerator<Entry> {
    for (let isFull = true; isFull; ) {
      const page = await this.#ledger.between(this.#position, this.#position + PAGE);
      for (const entry of page) {
        if (stopping.aborted) return;
        yield entry;
      }
      isFull = page.length === PAGE;
      // SQLite answers without yielding, and a long history must not keep requests waiting.
      if (isFull) await nextTurn();
    }
  }

  /** False while it is another server's to send. */
  async #deliver(entry: Entry, { type, path, data }: Event): Promise<boolean> {
    const { endpoint, serverUrl, tenant } = this.#notifying;
    // In this order, so that the cursor is as the last leader left it.
    const leads = await this.#ledger.store.leads(READER);
    if (entry.seq < (await committedCursor(this.#ledger, READER))) return true;
    if (!leads) return false;
    const timestamp = new Date(entry.time).toISOString();
    const links = { api: serverUrl + path, console: `${serverUrl}/#${viewOf(path)}` };
    await send(endpoint, entry.id, { type, timestamp, data: { tenant, ...data, links } });
    this.#hasSent = true;
    return true;
  }

  async #save(): Promise<void> {
    const position = this.#position;
    await this.#ledger.transact((transaction) => moveCursor(transaction, READER, position));
    this.#saved = position;
    this.#hasSent = false;
  }
}

/** The console's view of what a route of the API gives. */
function viewOf(path: string): string {
  return path.replace(/^\/v1/, '').replace(/^\/why\//, '/steps/');
}

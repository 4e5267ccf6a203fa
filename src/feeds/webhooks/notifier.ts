import { actionOf } from '../../gate/actions.js';
import { committedCursor, DurableFollower } from '../../ledger/follower.js';
import type { Ledger } from '../../ledger/ledger.js';
import { outcomeOf } from '../../model/action.js';
import { type Entry, isKind } from '../../model/entry.js';
import { eventOf, type WebhookEvent } from './events.js';
import { send, type WebhookEndpoint } from './send.js';

const READER = 'webhooks';

export interface NotifierOptions {
  readonly endpoint: WebhookEndpoint;
  readonly serverUrl: string;
  /** When the server started. On first use, nothing that had ended by then is sent. */
  readonly started: number;
}

/**
 * Sends one ledger's events in order, each at least once. Of several servers only the one that leads sends, and it moves
 * the cursor after each delivery, so that a crash repeats at most the event that was in flight.
 */
export class Notifier {
  readonly #ledger: Ledger;
  readonly #notifying: NotifierOptions;
  #follower: DurableFollower | undefined;
  /** An event was sent, and the cursor is not yet past it. */
  #hasSent = false;

  constructor(ledger: Ledger, notifying: NotifierOptions) {
    this.#ledger = ledger;
    this.#notifying = notifying;
  }

  /** The first entry that may have an event which is still to be sent. */
  get position(): number {
    return this.#follower?.position ?? 0;
  }

  /** It throws at an event that was not accepted, and starts from that one the next time. */
  async catchUp(stopping: AbortSignal): Promise<void> {
    this.#follower ??= await this.#start(stopping);
    const follower = this.#follower;
    await this.#saveIfSent(follower);
    for await (const page of follower.pages()) {
      for (const entry of page) {
        const event = await eventOf(this.#ledger, entry);
        if (stopping.aborted || (event && !(await this.#deliver(entry, event)))) return;
        follower.position = entry.seq + 1;
        await this.#saveIfSent(follower);
      }
    }
    await follower.saveIfFarBehind(follower.position);
  }

  /** A ledger with no cursor starts from the oldest action that still needs a person. */
  async #start(stopping: AbortSignal): Promise<DurableFollower> {
    const follower = await DurableFollower.resume(this.#ledger, READER);
    if (follower.position > 0) return follower;
    skipping: for await (const page of follower.pages(() => stopping.aborted)) {
      for (const entry of page) {
        if (entry.seq > 0 && (entry.time >= this.#notifying.started || (await this.#isOpen(entry)))) break skipping;
        follower.position = entry.seq + 1;
      }
    }
    if (!stopping.aborted) await follower.save(follower.position);
    return follower;
  }

  async #isOpen(entry: Entry): Promise<boolean> {
    const ledger = this.#ledger;
    const event = await eventOf(ledger, entry);
    const subject = event && (await ledger.get(event.data.id));
    if (!isKind(subject, 'action')) return false;
    return ['pending', 'unknown'].includes(outcomeOf(await actionOf(ledger, subject), ledger.now));
  }

  /** False while it is another server's to send. */
  async #deliver(entry: Entry, { type, path, data }: WebhookEvent): Promise<boolean> {
    const { endpoint, serverUrl } = this.#notifying;
    const { tenant } = this.#ledger.options;
    // In this order, so that the cursor is as the last leader left it.
    const leads = await this.#ledger.leads(READER);
    if (entry.seq < (await committedCursor(this.#ledger, READER))) return true;
    if (!leads) return false;
    const timestamp = new Date(entry.time).toISOString();
    const links = { api: serverUrl + path, console: `${serverUrl}/#${viewOf(path)}` };
    await send(endpoint, entry.id, { type, timestamp, data: { tenant, ...data, links } });
    this.#hasSent = true;
    return true;
  }

  async #saveIfSent(follower: DurableFollower): Promise<void> {
    if (this.#hasSent) await follower.save(follower.position);
    this.#hasSent = false;
  }
}

/** The console's view of what a route of the API gives. */
function viewOf(path: string): string {
  return path.replace(/^\/v1/, '').replace(/^\/why\//, '/steps/');
}

import { setTimeout as sleep } from 'node:timers/promises';
import { actionOf } from '../../gate/actions.js';
import { committedCursor, DurableFollower } from '../../ledger/follower.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Action, isWaiting, outcomeOf } from '../../model/action.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { isForChat } from './chat.js';
import { eventOf, type WebhookEvent } from './events.js';
import { refuseIfGone, stopAsGone } from './gone.js';
import type { Sender } from './send.js';

export interface NotifierOptions {
  readonly sender: Sender;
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
        if (stopping.aborted || (event && !(await this.#deliver(entry, event, stopping)))) return;
        follower.position = entry.seq + 1;
        await this.#saveIfSent(follower);
      }
    }
    await follower.saveIfFarBehind(follower.position);
  }

  /** A ledger with no cursor starts from the oldest action that still needs a person. */
  async #start(stopping: AbortSignal): Promise<DurableFollower> {
    const follower = await DurableFollower.resume(this.#ledger, this.#notifying.sender.endpoint.kind);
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
    const event = await eventOf(this.#ledger, entry);
    const action = event && (await this.#action(event.data.id));
    return action !== undefined && ['pending', 'unknown'].includes(outcomeOf(action, this.#ledger.now));
  }

  async #stillWaits(id: Id): Promise<boolean> {
    const action = await this.#action(id);
    return action !== undefined && isWaiting(action) && outcomeOf(action, this.#ledger.now) === 'pending';
  }

  /** Undefined for an entry that is no action. */
  async #action(id: Id): Promise<Action | undefined> {
    const subject = await this.#ledger.get(id);
    return isKind(subject, 'action') ? actionOf(this.#ledger, subject) : undefined;
  }

  /** False while it is another server's to send, or if the server stops first. */
  async #deliver(entry: Entry, { type, path, data }: WebhookEvent, stopping: AbortSignal): Promise<boolean> {
    const ledger = this.#ledger;
    const { sender, serverUrl } = this.#notifying;
    const { endpoint } = sender;
    const isChat = endpoint.kind !== 'webhooks';
    if (isChat && !isForChat(type)) return true;
    // Everything is asked again after a pause, in which the lead may have passed on, or the call been answered.
    for (; !stopping.aborted; await sleep(sender.waitMs, undefined, { signal: stopping }).catch(() => {})) {
      // In this order, so that the cursor is as the last leader left it.
      const leads = await ledger.leads(endpoint.kind);
      if (entry.seq < (await committedCursor(ledger, endpoint.kind))) return true;
      if (!leads) return false;
      if (isChat && !(await this.#stillWaits(data.id))) return true;
      const findingIfGone = await refuseIfGone(ledger, endpoint);
      if (sender.waitMs > 0) continue;
      const timestamp = new Date(entry.time).toISOString();
      const links = { api: serverUrl + path, console: `${serverUrl}/#${viewOf(path)}` };
      const delivery = { type, timestamp, data: { tenant: ledger.options.tenant, ...data, links } };
      if ((await sender.send(entry.id, delivery)) === 'gone') await stopAsGone(ledger, endpoint, findingIfGone);
      this.#hasSent = true;
      return true;
    }
    return false;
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

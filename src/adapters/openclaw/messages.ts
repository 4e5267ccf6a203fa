import { LRUCache } from 'lru-cache';
import { objectIn, textIn } from '../../ingest/fields.js';
import type { Id } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import type { HeldGrant } from './grants.js';

/** One of the two sessions in an exchange of messages. */
export interface Party {
  readonly session: string;
  readonly grant: HeldGrant;
  /** Its last reply, which OpenClaw may carry to the other. */
  said?: string;
}

/** An admitted `sessions_send` whose receiver has not started. */
export interface SentMessage {
  readonly action: Id;
  readonly from: Party;
  readonly text: string;
  /** The receiver's run, once the call has returned. */
  runId?: string;
}

/** A turn that another session's words started. */
export interface IncomingTurn {
  readonly runId: string;
  readonly to: string;
  readonly from: string;
  readonly prompt: string;
}

const REMEMBERED = 1000;

/** Matches a message between agents with the call that sent it. OpenClaw names the sender's session, and not its turn. */
export class Messages {
  readonly #undelivered = new LRUCache<Id, SentMessage>({ max: REMEMBERED });
  readonly #exchanges = new LRUCache<Id, readonly [Party, Party]>({ max: REMEMBERED });

  /** What it gives must be called with the details of the result, or with none. */
  send(action: Id, from: Party, params: unknown): (details: JsonObject) => void {
    const sent: SentMessage = { action, from, text: textIn(objectIn(params).message) ?? '' };
    this.#undelivered.set(action, sent);
    return (details) => {
      sent.runId = textIn(details.runId);
      if (!sent.runId) this.#undelivered.delete(action);
    };
  }

  /** Until the call has returned, only its sender and its text tell a message from the others. */
  take({ runId, from, prompt }: IncomingTurn): SentMessage | undefined {
    const undelivered = [...this.#undelivered.rvalues()] as SentMessage[];
    const alike = undelivered
      .filter((sent) => !sent.runId && standsFor(from, sent.from.session) && holds(prompt, sent.text))
      .sort((one, other) => other.text.length - one.text.length);
    const sent = undelivered.find((one) => one.runId === runId) ?? alike[0];
    if (sent) this.#undelivered.delete(sent.action);
    return sent;
  }

  /** Gives the receiver's side of the exchange that a message starts. */
  deliver({ action, from }: SentMessage, arrival: IncomingTurn, grant: HeldGrant): Party {
    const receiver = { session: arrival.to, grant };
    this.#exchanges.set(action, [{ ...from, session: arrival.from }, receiver]);
    return receiver;
  }

  /** The exchange that a turn carries on: the one whose reply it brings, or else the latest between its sessions. */
  exchangeOf({ to, from, prompt }: IncomingTurn): { own: Party; other: Party; reply?: string } | undefined {
    const between = [...this.#exchanges.values()]
      .flatMap(([one, other]) => [
        { own: one, other },
        { own: other, other: one },
      ])
      .filter(({ own, other }) => own.session === to && other.session === from);
    const answered = between.find(({ other }) => other.said && holds(prompt, other.said));
    return answered ? { ...answered, reply: answered.other.said } : between[0];
  }
}

/** OpenClaw puts a notice before a message, on lines of its own. */
function holds(prompt: string, text: string): boolean {
  const lines = (whole: string): string => ['', ...whole.trim().split('\n'), ''].map((line) => line.trim()).join('\n');
  return lines(prompt).includes(lines(text));
}

/** OpenClaw may name an agent's main session as the sender of a message from one of its direct chats. */
function standsFor(named: string, session: string): boolean {
  return named === session || (named.split(':').length === 3 && session.startsWith(named.replace(/[^:]*$/, '')));
}

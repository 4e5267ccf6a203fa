import type { SourceKey } from '../record.js';
import type { Ownership } from './database.js';
import { type Conversation, delegationKey, eventKey, type MessagePosition } from './keys.js';
import type { Mail } from './mail.js';

/** What an agent does in answer to one prompt. */
export interface TranscriptTurn {
  /** The trigger, delegation or handoff that started it. */
  readonly parent: SourceKey;
  readonly causes?: readonly SourceKey[];
  /** The session that sent the prompt, to which OpenClaw may carry the reply. */
  readonly replyTo?: string;
}

/** A task or message that this conversation gave to another. */
interface OutgoingTask {
  readonly turn: TranscriptTurn;
  readonly key: SourceKey;
}

const CHILD_ANNOUNCE = /^announce:v1:(agent:[^:]+:[^:]+:[^:]+):([^:]+)/;

/**
 * Tells which turn each assistant message of one transcript belongs to. That is not always the last prompt's:
 * OpenClaw leaves the prompt out when it reports a child's result, or asks for an announcement after a message.
 */
export class Turns {
  #current?: TranscriptTurn;
  #runId?: string;
  #state: 'prompted' | 'working' | 'answered' = 'answered';
  /** By session key and by run id. */
  readonly #errands = new Map<string, OutgoingTask>();
  readonly #unreported = new Set<OutgoingTask>();

  prompt(turn: TranscriptTurn): void {
    this.#current = turn;
    this.#state = 'prompted';
  }

  /** Broken lines may have held someone else's prompt, unless there was only one, in the middle of a turn. */
  lose(prompt: SourceKey, lines: number): void {
    if (this.#state === 'answered' || lines > 1) this.prompt({ parent: prompt });
  }

  sent(errand: OutgoingTask, sessionKey: string, runId: string | undefined, reportsBack: boolean): void {
    this.#errands.set(sessionKey, errand);
    if (runId) this.#errands.set(runId, errand);
    if (reportsBack) this.#unreported.add(errand);
  }

  /** The delegation or handoff that a report from this session answers. */
  reportFrom(sessionKey: string): SourceKey {
    const errand = this.#errands.get(sessionKey);
    if (errand) this.#unreported.delete(errand);
    return errand?.key ?? delegationKey(sessionKey);
  }

  turnOf(position: MessagePosition, runId: string | undefined, isFinal: boolean): TranscriptTurn {
    const turn = this.#continued(runId) ?? this.#unprompted(runId) ?? { parent: eventKey(position, 'trigger') };
    this.#current = turn;
    this.#runId = runId;
    this.#state = isFinal ? 'answered' : 'working';
    return turn;
  }

  #continued(runId: string | undefined): TranscriptTurn | undefined {
    const announces = runId?.startsWith('announce:');
    if (this.#state === 'prompted') return announces && !this.#current?.causes ? undefined : this.#current;
    if (runId && this.#runId) return runId === this.#runId ? this.#current : undefined;
    return this.#state === 'working' && !announces ? this.#current : undefined;
  }

  #unprompted(runId: string | undefined): TranscriptTurn | undefined {
    if (runId?.startsWith('announce:')) return this.#announced(runId);
    const exchange = this.#current?.replyTo ? { parent: this.#current.parent } : undefined;
    if (runId) return exchange;
    if (this.#unreported.size === 0) return exchange ?? this.#current;
    return exchange ? undefined : this.#reporting([...this.#unreported]);
  }

  #announced(runId: string): TranscriptTurn | undefined {
    const named = new Set(runId.split(/[:,]/).flatMap((id) => this.#errands.get(id) ?? []));
    if (named.size > 0) return this.#reporting([...named], true);
    // The spawn is in an earlier session of this conversation, and the delegation leads to its trigger.
    const child = CHILD_ANNOUNCE.exec(runId)?.[1];
    return child ? { parent: delegationKey(child), causes: [delegationKey(child)] } : undefined;
  }

  /** If the tasks came from different turns, the trigger is ambiguous and none is picked. */
  #reporting(errands: OutgoingTask[], isCertain = errands.length === 1): TranscriptTurn | undefined {
    if (isCertain) for (const errand of errands) this.#unreported.delete(errand);
    const [parent, ...others] = new Set(errands.map(({ turn }) => turn.parent));
    if (!parent || others.length > 0) return undefined;
    return { parent, causes: isCertain ? errands.map(({ key }) => key) : undefined };
  }
}

/** What OpenClaw knows of sub-agents outside their transcripts, until it sweeps them away. */
export interface SubagentFacts {
  /** By run id. */
  readonly ownership: ReadonlyMap<string, Ownership>;
  /** The tools allowed, by session key. */
  readonly tools: ReadonlyMap<string, readonly string[]>;
}

/** What the messages of one transcript share while it is read from start to end. */
export interface TranscriptContext {
  readonly conversation: Conversation;
  readonly children: SubagentFacts;
  readonly turns: Turns;
  readonly mail: Mail;
  /** The assistant messages whose calls OpenClaw never ran. */
  readonly discarded: ReadonlySet<unknown>;
}

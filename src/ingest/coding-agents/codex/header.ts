import type { JsonObject } from '../../../model/json.js';
import { numberIn, objectIn, textIn, timeIn } from '../../fields.js';

/** Codex copies a parent's history within milliseconds of making the fork. */
const COPYING_MS = 1000;

/** What the first line of a transcript says of its thread. */
export class ThreadHeader {
  readonly id: string;
  /** A call of `spawn_agent` started it. */
  readonly isSpawned: boolean;
  /** The job of a thread that Codex started for itself, such as `review`. */
  readonly job: string | undefined;
  readonly #startedAt: number | undefined;
  readonly #writtenAt: number | undefined;
  readonly #firstOwnOrdinal: number | undefined;
  #isInCopy: boolean;
  #hasDatedTurns = false;

  constructor(meta: JsonObject, writtenAt: number | undefined) {
    const { subagent } = objectIn(meta.source);
    this.id = textIn(meta.id) ?? '';
    this.isSpawned = objectIn(subagent).thread_spawn !== undefined;
    this.job = textIn(subagent) ?? textIn(objectIn(subagent).other);
    this.#startedAt = timeOfId(this.id) ?? timeIn(meta.timestamp);
    this.#writtenAt = writtenAt;
    this.#firstOwnOrdinal = numberIn(meta.subagent_history_start_ordinal);
    this.#isInCopy = Boolean(meta.forked_from_id) && !meta.history_base;
  }

  /**
   * Whether a line is a copy of the parent's history, which is recorded from the parent's transcript. Ask of each line
   * in order. The copies carry the time of the fork, but their turns keep the ids that say when they began.
   */
  isCopy(line: JsonObject): boolean {
    const [payload, ordinal] = [objectIn(line.payload), numberIn(line.ordinal)];
    if (this.#firstOwnOrdinal !== undefined && ordinal !== undefined) return ordinal < this.#firstOwnOrdinal;
    if (line.type === 'session_meta' && payload.id !== this.id) this.#isInCopy = true;
    if (!this.#isInCopy) return false;
    const turnAt = timeOfId(textIn(payload.turn_id) ?? '');
    const isOwnTurn = turnAt !== undefined && turnAt >= (this.#startedAt ?? 0);
    const isLater = (timeIn(line.timestamp) ?? 0) > (this.#writtenAt ?? 0) + COPYING_MS;
    const begins = line.type === 'turn_context' || payload.type === 'task_started' || payload.role === 'user';
    const isDatedByTurn = turnAt !== undefined || (payload.role === 'user' && this.#hasDatedTurns);
    this.#hasDatedTurns ||= turnAt !== undefined;
    this.#isInCopy = !(begins && (isDatedByTurn ? isOwnTurn : isLater));
    return this.#isInCopy;
  }
}

/** A version 7 UUID begins with the time at which it was made. */
function timeOfId(id: string): number | undefined {
  const [, high, low] = /^([0-9a-f]{8})-([0-9a-f]{4})-7/.exec(id) ?? [];
  return high && low ? Number.parseInt(high + low, 16) : undefined;
}

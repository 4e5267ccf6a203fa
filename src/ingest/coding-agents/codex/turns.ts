import type { JsonObject } from '../../../model/json.js';
import { textIn } from '../../fields.js';
import type { ImportRecord, SourceKey } from '../../record.js';
import type { Turn } from '../answer.js';
import { unusedKey } from './calls.js';
import type { ThreadHeader } from './header.js';
import { CODEX, delegationKey, type LinePosition, lineKey, messageKey, sourceOf, turnKey } from './keys.js';

/** Tells which request, or which task of a sub-agent, each step of a thread answers. */
export class CodexTurns {
  readonly #header: ThreadHeader;
  readonly #actor: string | undefined;
  #turn: Turn | undefined;
  /** The turn that Codex has announced, in the releases that do. */
  #announced?: { readonly id: string; readonly root?: string; hasPrompt: boolean };
  /** The turn at the top of the session that a sub-agent's current task came from. */
  #root?: string;
  #hasHadPrompt = false;
  #hasLostLine = false;
  readonly #received = new Set<string>();

  constructor(header: ThreadHeader, role: string | undefined) {
    this.#header = header;
    this.#actor = header.isSpawned ? role : header.job ? `${CODEX}:${header.job}` : CODEX;
    if (header.isSpawned) this.#turn = this.#under(delegationKey(header.id));
  }

  get areAnnounced(): boolean {
    return this.#announced !== undefined;
  }

  /** Returns whether the turn is new. */
  announce({ turn_id, root_turn_id }: JsonObject): boolean {
    const id = textIn(turn_id);
    // Some releases number the turns of each thread from zero.
    if (!id || id.length < 16 || id === this.#announced?.id) return false;
    this.#announced = { id, root: textIn(root_turn_id), hasPrompt: false };
    return true;
  }

  loseLine(): void {
    this.#hasLostLine = true;
  }

  /** A turn that has no request, such as one that goes on with a goal, belongs to the request before it. */
  current(position: LinePosition): Turn {
    const unprompted = this.#announced?.hasPrompt === false ? turnKey(this.#announced.id) : undefined;
    if (unprompted && this.#hasLostLine && !this.#header.isSpawned) this.#turn = undefined;
    this.#hasLostLine = false;
    this.#turn ??= this.#under(unprompted ?? lineKey(position, 'trigger'));
    return this.#turn;
  }

  prompt(content: string, position: LinePosition): ImportRecord[] {
    const announced = this.#announced;
    // Codex takes what is typed during a turn into that turn.
    if (announced?.hasPrompt) return [this.note('message', content, position)];
    if (announced) announced.hasPrompt = true;
    const isFirst = !this.#hasHadPrompt;
    this.#hasHadPrompt = true;
    const key = announced ? turnKey(announced.id) : lineKey(position, 'trigger');
    const common = { key, at: position.at, source: sourceOf(position, announced?.id ?? position.stamp) };
    const root = announced?.root === announced?.id ? undefined : announced?.root;
    const agent = this.#actor;
    const before = this.#root;
    this.#root = root;

    if (this.#header.isSpawned && (isFirst || !announced?.root || root === before)) {
      const isSent = !isFirst && !announced?.root;
      if (isSent) this.#turn = this.#under(unusedKey(messageKey(position.thread, content), this.#received));
      return [this.note('task', content, position)];
    }
    this.#turn = this.#under(key);
    if (!root) return [{ ...common, kind: 'trigger', hookedAs: announced?.id, agent, payloads: { content } }];
    const parent = turnKey(root);
    if (isFirst) return [{ ...common, kind: 'delegation', parent, agent, payloads: { task: content } }];
    return [{ ...common, kind: 'handoff', parent, agent, payloads: { content } }];
  }

  /** Text that the model was shown in the course of a turn. */
  note(name: string, content: string, position: LinePosition): ImportRecord {
    const key = lineKey(position, 'span', content.slice(0, 256));
    const { parent, actor } = this.current(position);
    return { parent, actor, kind: 'span', key, at: position.at, payloads: { name, content } };
  }

  #under(parent: SourceKey): Turn {
    return { parent, actor: this.#actor, hookedAs: this.#header.isSpawned ? this.#header.id : this.#announced?.id };
  }
}

import type { Body } from '../../model/entry.js';
import { type ImportSource, replyIdOf } from '../../model/source.js';
import type { ImportRecord, SourceKey } from '../record.js';

/** Where an agent's next steps belong. */
export interface Turn {
  /** The request, delegation or message that they answer. */
  readonly parent: SourceKey;
  /** Absent for a sub-agent, which its delegation names. */
  readonly actor?: string;
  /** The id that the host gives its hooks for the turn, or for the sub-agent. */
  readonly hookedAs?: string;
}

/** One answer of a model. Both hosts write it over several lines, so it is recorded when the last has been read. */
export class ModelAnswer {
  readonly turn: Turn;
  readonly tools: string[] = [];
  readonly texts: string[] = [];
  readonly thoughts: string[] = [];
  use: Pick<Body<'decision'>, 'model' | 'inputTokens' | 'outputTokens'> = {};
  readonly #key: SourceKey;
  readonly #at: number | undefined;
  readonly #source: ImportSource | undefined;

  constructor(key: SourceKey, turn: Turn, at: number | undefined, source: ImportSource | undefined) {
    this.turn = turn;
    this.#key = key;
    this.#at = at;
    this.#source = source;
  }

  get decisionKey(): SourceKey {
    return [...this.#key, 'decision'];
  }

  get isReply(): boolean {
    return this.tools.length === 0 && this.texts.length > 0;
  }

  records(): ImportRecord[] {
    const { isReply, decisionKey, tools, texts } = this;
    const common = { parent: this.turn.parent, actor: this.turn.actor, at: this.#at };
    const chosen = isReply ? 'reply' : tools.length > 0 ? tools : undefined;
    const reasoning = [...this.thoughts, ...(isReply ? [] : texts)].join('\n') || undefined;
    const payloads = { chosen, reasoning };
    const decision: ImportRecord = { ...common, ...this.use, kind: 'decision', key: decisionKey, payloads };
    if (!isReply) return [decision];
    const hookedAs = this.turn.hookedAs && replyIdOf(this.turn.hookedAs);
    const reply = { key: [...this.#key, 'reply'], causes: [decisionKey], source: this.#source } as const;
    return [decision, { ...common, ...reply, kind: 'reply', hookedAs, payloads: { content: texts.join('\n') } }];
  }
}

import { refuseUnknownOptions } from '../contract/known-options.js';
import type { Fact, SourceVersion } from '../memory/facts.js';
import { exactJson } from '../model/json.js';
import { getNote, recall, remember, setNote } from '../operations/memory.js';
import type { AgentChannel } from './causes.js';
import { unlessDenied } from './denied-error.js';

export interface Memory {
  /** Run memory. The agents of one run share it, and it is gone once the run ends. */
  set(key: string, value: unknown): Promise<{ readonly id: string }>;
  get<Value = unknown>(key: string): Promise<Value | undefined>;
  /** Tenant memory. A fact needs a `source`, or the facts that it was `derivedFrom`. */
  remember(fact: NewFact): Promise<{ readonly id: string }>;
  /** The facts about a subject that still stand and that this agent may see, newest first. At most 100 by default. */
  recall(subject: string, options?: { readonly limit?: number }): Promise<Fact[]>;
}

export interface NewFact {
  /** What it is about, by which it is recalled. */
  readonly subject: string;
  readonly content: unknown;
  readonly source?: SourceVersion;
  /** The ids of facts. It is withdrawn with any of them, and has their data classes. */
  readonly derivedFrom?: readonly string[];
  readonly dataClass?: string;
}

export function memoryOf({ send, causes }: AgentChannel): Memory {
  return {
    async set(key, value) {
      return { id: unlessDenied(await send(setNote, { key, value: exactJson(value, 'value') })).id };
    },
    async get<Value>(key: string) {
      return unlessDenied(await send(getNote, { key })).note?.value as Value | undefined;
    },
    async remember(fact) {
      return { id: unlessDenied(await send(remember, fact)).id };
    },
    async recall(subject, options = {}) {
      refuseUnknownOptions('recall()', options, { limit: true });
      const { facts } = unlessDenied(await send(recall, { subject, limit: options.limit }));
      for (const { id } of facts) causes.read(id, id);
      return facts;
    },
  };
}

import type { Digest } from '../ledger/indexing.js';
import type { Draft, Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import type { ImportRecord, InputLocation, SourceKey } from './record.js';

/** A record with the work done that needs no lock. */
export interface PreparedRecord {
  readonly record: ImportRecord;
  readonly id: Id;
  readonly links: Pick<Draft, 'run' | 'parent' | 'causes' | 'at'>;
  readonly payloads: Payloads;
  readonly place: InputLocation;
  /** The first version of the step, if this is a later one. */
  readonly replaces?: Id;
  /** The gate's entry for the call that this span stands for. */
  readonly sameAs?: Id;
  /** It is to be kept beside this entry, from which it differs. */
  readonly conflictsWith?: Id;
  /** Where an adapter was at work: the ids that it may have given this record, its parent, and each of its causes. */
  readonly firstHandIds?: {
    readonly own: readonly Id[];
    readonly parent: readonly Id[];
    readonly causes: (readonly Id[])[];
  };
}

export type Naming = (text: string) => Name;

/** The same in every import, even after an erasure, and meaningless without the ledger's digest key. */
export function importedId(key: SourceKey, digest: Digest): Id {
  return digest('import', ...key);
}

export function draftOf(prepared: PreparedRecord, name: Naming, person: Id | undefined): Draft {
  const { record, id, links, payloads, replaces, sameAs } = prepared;
  const actor = record.actor === undefined ? undefined : { type: 'agent', id: name(record.actor) };
  const run = record.kind === 'trigger' ? id : links.run;
  const body = Object.assign(bodyOf(record, name, person), replaces && { replaces }, sameAs && { sameAs });
  const { parent, causes, at } = links;
  return { kind: record.kind, id, basis: 'imported', run, parent, causes, at, actor, body, payloads } as Draft;
}

function bodyOf(record: ImportRecord, name: Naming, person: Id | undefined): Draft['body'] {
  const optional = (text: string | undefined): Name | undefined => (text === undefined ? undefined : name(text));
  switch (record.kind) {
    case 'trigger':
      return { person, agent: optional(record.agent), channel: optional(record.channel), implied: record.implied };
    case 'delegation':
      return { person, agent: optional(record.agent), tools: record.tools?.map(name) };
    case 'handoff':
      return { person, agent: optional(record.agent) };
    case 'decision': {
      const { type, model, promptVersion, temperature, seed, confidence, inputTokens, outputTokens, cost } = record;
      const names = { type: optional(type), model: optional(model), promptVersion: optional(promptVersion) };
      return { person, ...names, temperature, seed, confidence, inputTokens, outputTokens, cost };
    }
    case 'action':
      return { person, tool: name(record.tool) };
    case 'outcome':
      return { status: record.status };
    case 'reply':
    case 'span':
      return { person };
  }
}

// What a run holds beside its steps, and a finding may cite: shared state, claims, objectives, polls and violations.
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { ERASED, type Name } from '../model/names.js';
import type { Lineage } from './lineage.js';

const EVENT_KINDS = [
  'state-read',
  'state-write',
  'state-found',
  'claim',
  'objectives',
  'poll',
  'belief',
  'violation',
] as const;

export type EventEntry = Entry<(typeof EVENT_KINDS)[number]>;

export function isEventKind(kind: string): boolean {
  return (EVENT_KINDS as readonly string[]).includes(kind);
}

export function isEvent(entry: Entry): entry is EventEntry {
  return isEventKind(entry.kind);
}

/** The record of shared state that it is about. */
export function recordOf(entry: Entry): Id | undefined {
  return isEvent(entry) && 'key' in entry.body ? entry.body.key : undefined;
}

export async function spellKeys(ledger: Ledger, ids: readonly Id[]): Promise<Map<Id, string>> {
  const entries = await ledger.getAll([...new Set(ids)]);
  const payloads = await ledger.payloads(entries, ['key']);
  return new Map(entries.map(({ id, seq }) => [id, keyAsNamed(payloads.get(seq)?.key) ?? ERASED]));
}

/** The LangGraph adapters tell one graph's channels from another's by a suffix, which the user never wrote. */
export function keyAsNamed(key: unknown): string | undefined {
  return typeof key === 'string' ? key.replace(/(?<=.)@[0-9a-f]{16}$/, '') : undefined;
}

export function isRefusedWrite(entry: Entry): boolean {
  return entry.kind === 'state-write' && entry.body.version === undefined;
}

/** A belief lies beneath the agent that asked, and is that of the agent that answered. */
export function agentAt({ entry, agent }: Lineage): Name | undefined {
  return entry.kind === 'belief' ? entry.body.agent : agent;
}

/** The facts that a recall gave out, or the write that made what a read of shared state got. */
export function storesReadBy(entry: Entry): readonly Id[] {
  if (entry.kind === 'recall') return entry.body.facts;
  return entry.kind === 'state-read' ? (entry.causes ?? []) : [];
}

import { childOf, type Digest, type Index } from '../ledger/indexing.js';
import type { Entry, Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import type { ImportSource } from '../model/source.js';

export const namingPerson = (person: Id): string => `u:${person}`;
export const namingPersonInRun = (run: Id): string => `named:${run}`;
export const callingTool = (tool: Name): string => `t:${tool}`;
/** Children that do not know their run, and so cannot be found through it. */
export const runlessChildOf = (parent: Id): string => `loose:${parent}`;
export const withSourceId = (id: string, digest: Digest): string => `s:${digest('source', id)}`;

/** The calls that the gate saw, by their id in their host. */
export const gatedAs = (callId: string, digest: Digest): string => `hosted:${digest('source', callId)}`;
/** The later versions of an imported step. */
export const replacing = (first: Id): string => `re:${first}`;

export const STEP_KINDS = [
  'trigger',
  'delegation',
  'handoff',
  'decision',
  'action',
  'reply',
  'span',
  'refusal',
] as const;

export type StepKind = (typeof STEP_KINDS)[number];
export type StepEntry = Entry<StepKind>;

export function isStep(entry: Entry): entry is StepEntry {
  return (STEP_KINDS as readonly string[]).includes(entry.kind);
}

/** Whether one agent passes work to another by it. */
export function isPassing(entry: Entry): entry is Entry<'delegation' | 'handoff'> {
  return entry.kind === 'delegation' || entry.kind === 'handoff';
}

export function personNamedBy(entry: Entry): Id | undefined {
  return isStep(entry) && entry.kind !== 'refusal' ? entry.body.person : undefined;
}

/** The id by which a step's children know it, whichever version of it this is. */
export function firstIdOf({ id, body, basis }: Entry): Id {
  return (basis === 'imported' && 'replaces' in body && typeof body.replaces === 'string' && body.replaces) || id;
}

export function sourceIn(payloads: Payloads | undefined): ImportSource | undefined {
  return payloads?.source as ImportSource | undefined;
}

export const stepIndex: Index = {
  reads: ['source'],
  terms(entry, payloads, digest) {
    if (!isStep(entry)) return [];
    const { run, parent } = entry;
    const person = personNamedBy(entry);
    const source = sourceIn(payloads);
    const terms = source ? [source.id, ...(source.aliases ?? [])].map((id) => withSourceId(id, digest)) : [];
    if (entry.kind === 'action') terms.push(callingTool(entry.body.tool));
    if (source?.isHosted) terms.push(gatedAs(source.id, digest));
    if (firstIdOf(entry) !== entry.id) terms.push(replacing(firstIdOf(entry)));
    if (person) terms.push(namingPerson(person));
    if (person && run && entry.kind !== 'trigger') terms.push(namingPersonInRun(run));
    if (parent && !run) terms.push(runlessChildOf(parent));
    // A trace's root span, from which its implied trigger takes its content.
    if (parent && parent === run && entry.basis === 'imported') terms.push(childOf(parent));
    return terms;
  },
};

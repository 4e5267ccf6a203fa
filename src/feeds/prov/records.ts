// Entries as records of W3C PROV. `docs/siem.md` has the mapping.

import { agentKey } from '../../authority/restrictions.js';
import { actionsOf } from '../../gate/waiting.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Action, outcomeOf } from '../../model/action.js';
import { type Entry, eventTime, isKind, type Kind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { idOfName, type Name } from '../../model/names.js';
import { firstIdOf, isStep, STEP_KINDS } from '../../steps/index-steps.js';
import { type Attributed, attribute, isOrder, type Person, type Reading } from '../attribution.js';

export const SECTIONS = [
  'agent',
  'activity',
  'entity',
  'wasAssociatedWith',
  'actedOnBehalfOf',
  'wasStartedBy',
  'wasInformedBy',
  'used',
  'wasGeneratedBy',
] as const;

export type Section = (typeof SECTIONS)[number];

/** An attribute that is `undefined` is left out. */
type Attributes = Readonly<Record<string, unknown>>;

export interface ProvRecord {
  readonly section: Section;
  /** A relation has none. */
  readonly id?: string;
  readonly attributes: Attributes;
}

const ACTIVITIES: readonly Kind[] = [
  ...STEP_KINDS,
  ...(['approval', 'rejection', 'revocation', 'suspension', 'resumption', 'finding'] as const),
  ...(['state-read', 'state-write', 'state-found', 'note', 'fact', 'recall'] as const),
];

/** The payloads that a step took in, and those that it gave out. */
const INPUTS = ['arguments', 'prompt', 'task'];
const OUTPUTS = ['content', 'chosen', 'output', 'result'];

/** The records of one page of entries. An agent or person is given each time that it is mentioned. */
export async function* provRecords(
  ledger: Ledger,
  page: readonly Entry[],
  reading: Reading,
): AsyncGenerator<ProvRecord> {
  const mapped = page.filter(({ kind }) => ACTIVITIES.includes(kind));
  const actions = await actionsIn(ledger, mapped, reading.size);
  for await (const about of attribute(ledger, mapped, reading)) {
    const action = actions.get(about.entry.id);
    const attributes = { ...activityOf(about), ...(action && callOf(action, about, ledger.now)) };
    yield { section: 'activity', id: activityId(about.entry), attributes };
    yield* responsibility(ledger, about);
    yield* influences(about, action);
    if (isStep(about.entry)) yield* contents(about, action);
  }
}

async function actionsIn(ledger: Ledger, entries: readonly Entry[], size: number): Promise<Map<Id, Action>> {
  const proposals = entries.filter((entry) => isKind(entry, 'action'));
  return new Map((await actionsOf(ledger, proposals, size)).map((action) => [action.proposal.id, action]));
}

const inLedger = (id: string): string => `ledger:${id}`;
const qualified = (name: string): Attributes => ({ $: name, type: 'xsd:QName' });

/** Every reading of an imported step has one id, and an outcome is part of its call. */
function activityId(entry: Entry): string {
  return inLedger((entry.kind === 'outcome' && entry.parent) || firstIdOf(entry));
}

function activityOf({ entry, run, spell }: Attributed): Attributes {
  const common = {
    'prov:type': qualified(`custody:${entry.kind}`),
    'prov:startTime': new Date(eventTime(entry)).toISOString(),
    'custody:basis': entry.basis,
    'custody:position': entry.seq,
    'custody:run': run && qualified(inLedger(run)),
  };
  if (isOrder(entry)) {
    const { type, id } = entry.body.subject;
    return { ...common, 'custody:subjectType': type, 'custody:subject': id && type === 'agent' ? spell(id) : id };
  }
  switch (entry.kind) {
    case 'decision':
      return { ...common, 'custody:model': entry.body.model && spell(entry.body.model) };
    case 'refusal':
      return { ...common, 'custody:request': entry.body.request, 'custody:reason': entry.body.reason };
    case 'finding':
      return { ...common, 'prov:label': spell(entry.body.type) };
    case 'state-write':
      return { ...common, 'custody:refused': entry.body.version === undefined };
    case 'approval':
    case 'rejection':
      return { ...common, 'custody:answers': entry.parent && qualified(inLedger(entry.parent)) };
    default:
      return common;
  }
}

function callOf(action: Action, { spell }: Attributed, now: number): Attributes {
  const { proposal, ending } = action;
  const outcome = outcomeOf(action, now);
  const hasEnded = ending && outcome !== 'unknown' && eventTime(ending) >= eventTime(proposal);
  return {
    'prov:label': spell(proposal.body.tool),
    // A person who settles a call does so long after it ended.
    'prov:endTime': hasEnded && ending.actor?.type !== 'person' ? new Date(eventTime(ending)).toISOString() : undefined,
    'custody:tool': spell(proposal.body.tool),
    'custody:verdict': proposal.body.verdict,
    'custody:reason': ending?.body.reason ?? proposal.body.reason,
    'custody:outcome': outcome,
  };
}

/** Who did it, and for whom. */
function* responsibility(ledger: Ledger, about: Attributed): Generator<ProvRecord> {
  const { entry, agent, agentAbove, person, author, spell } = about;
  const activity = activityId(entry);
  const software = (name: Name): ProvRecord => ({
    section: 'agent',
    id: inLedger(`agent.${idOfName(agentKey(name, ledger.digest))}`),
    attributes: { 'prov:type': qualified('prov:SoftwareAgent'), 'prov:label': spell(name) },
  });
  function* associated(who: ProvRecord, role: string): Generator<ProvRecord> {
    yield who;
    const attributes = { 'prov:activity': activity, 'prov:agent': who.id, 'prov:role': qualified(`custody:${role}`) };
    yield { section: 'wasAssociatedWith', attributes };
  }
  function* onBehalf(delegate: ProvRecord, responsible: ProvRecord): Generator<ProvRecord> {
    yield responsible;
    const attributes = { 'prov:delegate': delegate.id, 'prov:responsible': responsible.id, 'prov:activity': activity };
    yield { section: 'actedOnBehalfOf', attributes };
  }

  if (author) yield* associated(human(author), 'author');
  if (!isStep(entry) && entry.actor?.type !== 'agent') return;
  const passes = entry.kind === 'delegation' || entry.kind === 'handoff';
  const sender = entry.actor?.type === 'agent' ? entry.actor.id : agentAbove;
  if (passes && sender) yield* associated(software(sender), 'sender');
  if (person && (entry.kind === 'trigger' || !agent)) yield* associated(human(person), 'principal');
  if (!agent) return;
  yield* associated(software(agent), passes || entry.kind === 'trigger' ? 'receiver' : 'actor');
  if (person) yield* onBehalf(software(agent), human(person));
  if (entry.kind === 'delegation' && sender) yield* onBehalf(software(agent), software(sender));
}

function human({ id, name }: Person): ProvRecord {
  const attributes = { 'prov:type': qualified('prov:Person'), 'prov:label': name };
  return { section: 'agent', id: inLedger(`person.${id}`), attributes };
}

/** The step that it lies beneath, the steps whose data it used, and the approvals that its admission used. */
function* influences({ entry, parent, causes }: Attributed, action: Action | undefined): Generator<ProvRecord> {
  const activity = activityId(entry);
  if (isStep(entry) && entry.parent) {
    const starter = parent ? activityId(parent) : inLedger(entry.parent);
    yield { section: 'wasStartedBy', attributes: { 'prov:activity': activity, 'prov:starter': starter } };
  }
  for (const informant of new Set([...causes.map(activityId), ...(action?.admission?.causes ?? []).map(inLedger)])) {
    yield { section: 'wasInformedBy', attributes: { 'prov:informed': activity, 'prov:informant': informant } };
  }
}

/** Each piece of content that the step recorded, known by its commitment. */
function* contents(about: Attributed, action: Action | undefined): Generator<ProvRecord> {
  const activity = activityId(about.entry);
  const { result } = action?.ending?.payloads ?? {};
  for (const [name, commitment] of Object.entries({ ...about.entry.payloads, ...(result && { result }) })) {
    const section = INPUTS.includes(name) ? 'used' : OUTPUTS.includes(name) ? 'wasGeneratedBy' : undefined;
    if (!section) continue;
    const id = `${activity}.${name}`;
    const value = name === 'arguments' ? JSON.stringify(about.arguments) : undefined;
    const attributes = {
      'prov:type': qualified(`custody:${name}`),
      'custody:commitment': commitment,
      'prov:value': value,
    };
    yield { section: 'entity', id, attributes };
    yield { section, attributes: { 'prov:activity': activity, 'prov:entity': id } };
  }
}

// Entries as events of the Open Cybersecurity Schema Framework, one event for an entry. `docs/siem.md` has the mapping.
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, eventTime, isKind, type Kind } from '../../model/entry.js';
import { LEDGER_FINDING_KINDS } from '../../model/findings.js';
import { firstIdOf } from '../../steps/index-steps.js';
import { type Attributed, attribute, isOrder, type OrderEntry, type Person, type Reading } from '../attribution.js';
import { type Fields, judgementOf, SEVERITY } from './judgement.js';

const OCSF_VERSION = '1.8.0';
/** Stands in a field that OCSF requires and the record does not show. */
const UNKNOWN = '[unknown]';

const CLASSES = {
  api: { class_uid: 6003, class_name: 'API Activity', category_uid: 6, category_name: 'Application Activity' },
  finding: { class_uid: 2004, class_name: 'Detection Finding', category_uid: 2, category_name: 'Findings' },
  entity: {
    class_uid: 3004,
    class_name: 'Entity Management',
    category_uid: 3,
    category_name: 'Identity & Access Management',
  },
} as const;

/** What differs between the classes. */
interface Particulars {
  readonly class: keyof typeof CLASSES;
  readonly activity: readonly [id: number, name: string];
  readonly profiles: readonly string[];
  readonly fields: Fields;
  readonly unmapped?: Fields;
}

export interface OcsfEvent {
  /** Of the entry that it tells of. */
  readonly position: number;
  /** JSON, on one line. */
  readonly text: string;
}

const MAPPINGS: Partial<Record<Kind, (about: Attributed) => Particulars | undefined>> = {
  action: call,
  admission: call,
  outcome: call,
  approval: call,
  rejection: call,
  escalation: call,
  refusal: call,
  'access-refusal': call,
  revocation: order,
  suspension: order,
  resumption: order,
  finding,
  acknowledgement: finding,
};

/** The events of one page of entries, in ledger order. */
export async function* ocsfEvents(ledger: Ledger, page: readonly Entry[], reading: Reading): AsyncGenerator<OcsfEvent> {
  const mapped = page.filter(({ kind }) => Object.hasOwn(MAPPINGS, kind));
  for await (const about of attribute(ledger, mapped, reading)) {
    const particulars = MAPPINGS[about.entry.kind]?.(about);
    if (particulars) yield { position: about.entry.seq, text: JSON.stringify(eventOf(ledger, about, particulars)) };
  }
}

function eventOf(ledger: Ledger, about: Attributed, particulars: Particulars): Fields {
  const { entry, run, person, agent, spell } = about;
  const ofClass = CLASSES[particulars.class];
  const [activity_id, activity_name] = particulars.activity;
  return {
    ...{ ...ofClass, activity_id, activity_name, type_uid: ofClass.class_uid * 100 + activity_id },
    time: Math.floor(eventTime(entry)),
    ...particulars.fields,
    metadata: {
      version: OCSF_VERSION,
      product: { name: 'Custody', vendor_name: 'Custody' },
      profiles: [...particulars.profiles],
      uid: entry.id,
      sequence: entry.seq,
      event_code: entry.kind,
      correlation_uid: run,
      tenant_uid: ledger.options.tenant,
      log_name: ledger.genesis.origin,
      logged_time: entry.time,
    },
    unmapped: { basis: entry.basis, agent: agent && spell(agent), person: userOf(person), ...particulars.unmapped },
  };
}

/** A call, something that happened to one, or another request that the gate answered. */
function call(about: Attributed): Particulars | undefined {
  const { entry, parent, run, spell } = about;
  const judgement = judgementOf(entry, parent);
  if (!judgement) return undefined;
  const isRequest = entry.kind === 'action' || entry.kind === 'refusal' || entry.kind === 'access-refusal';
  const request = isRequest ? entry : parent;
  const tool = isKind(request, 'action') ? spell(request.body.tool) : undefined;
  const agent = about.agent && spell(about.agent);
  const isControlled = judgement.fields.disposition_id !== undefined;
  return {
    class: 'api',
    activity: [99, tool === undefined ? 'Request' : 'Tool Call'],
    profiles: isControlled ? ['ai_operation', 'security_control'] : ['ai_operation'],
    fields: {
      ...judgement.fields,
      actor: actorOf(about),
      api: {
        operation: tool ?? operationOf(request),
        request: { uid: request ? firstIdOf(request) : (entry.parent ?? entry.id), data: about.arguments },
      },
      src_endpoint: { svc_name: agent ?? UNKNOWN },
      message_context: agent && { ai_role_id: 4, ai_role: 'Agent', application: { name: agent }, uid: run },
    },
    unmapped: { tool, grant: request?.grant, attempt: entry.attempt, ...judgement.unmapped },
  };
}

function operationOf(request: Entry | undefined): string {
  if (isKind(request, 'refusal')) return `custody:${request.body.request}`;
  if (isKind(request, 'access-refusal')) return 'custody:memory';
  return request ? `custody:${request.kind}` : UNKNOWN;
}

const ORDERS: Record<OrderEntry['kind'], Particulars['activity']> = {
  revocation: [9, 'Disable'],
  suspension: [12, 'Suspend'],
  resumption: [13, 'Resume'],
};

function order(about: Attributed): Particulars | undefined {
  const { entry, ordered, causes, spell } = about;
  if (!isOrder(entry)) return undefined;
  const { type, id } = entry.body.subject;
  const agent = type === 'agent' ? id : about.agent;
  const name = type === 'tenant' ? 'tenant' : (ordered?.name ?? (agent && spell(agent)));
  const isLifted = entry.kind === 'resumption';
  const disposition = isLifted
    ? { disposition_id: 9, disposition: 'Restored' }
    : { disposition_id: 24, disposition: 'Access Revoked' };
  return {
    class: 'entity',
    activity: ORDERS[entry.kind],
    profiles: ['security_control'],
    fields: {
      ...{ ...(isLifted ? SEVERITY.informational : SEVERITY.medium), status_id: 1, status: 'Success', ...disposition },
      actor: actorOf(about),
      entity: {
        ...(ordered ? { type_id: 2, type: 'User' } : { type_id: 99, type }),
        uid: id,
        name,
        user: userOf(ordered),
      },
    },
    unmapped: { agent: agent && spell(agent), tool: toolsAmong(causes, about)[0], causes: entry.causes },
  };
}

/** A key that was added may well be its owner's. The others say that the record itself is in doubt. */
const GRAVE_FINDINGS: readonly string[] = LEDGER_FINDING_KINDS.filter((kind) => !/^(key|clock)-/.test(kind));

/** A finding, or its acknowledgement, which says that a person has seen it and not that it is resolved. */
function finding(about: Attributed): Particulars | undefined {
  const { entry, parent, person, spell } = about;
  const found = entry.kind === 'finding' ? entry : parent;
  if (!isKind(found, 'finding')) return undefined;
  const isNew = found === entry;
  const { type, response } = found.body;
  const [agents, tools] = [found.body.agents.map(spell), toolsAmong(about.causes, about)];
  const severity = response === 'notify' ? SEVERITY.medium : SEVERITY.high;
  const resources = [
    ...agents.map((name) => ({ type: 'agent', name })),
    ...tools.map((name) => ({ type: 'tool', name })),
    ...(person ? [{ type: 'person', ...userOf(person) }] : []),
  ];
  return {
    class: 'finding',
    activity: isNew ? [1, 'Create'] : [2, 'Update'],
    // This class has an actor only under the host profile.
    profiles: ['host'],
    fields: {
      ...(GRAVE_FINDINGS.includes(type) ? SEVERITY.critical : severity),
      ...(isNew ? { status_id: 1, status: 'New' } : { status_id: 99, status: 'Acknowledged' }),
      is_alert: isNew,
      actor: actorOf(about),
      finding_info: {
        uid: found.id,
        title: spell(type),
        types: [spell(type)],
        created_time: found.time,
        related_events: found.causes?.map((uid) => ({ uid })),
      },
      resources,
    },
    unmapped: { agent: agents[0], tool: tools[0], response },
  };
}

function toolsAmong(entries: readonly Entry[], { spell }: Attributed): string[] {
  return [...new Set(entries.flatMap((entry) => (entry.kind === 'action' ? spell(entry.body.tool) : [])))];
}

/** Whoever made the entry: a person, Custody itself, or an agent on a person's behalf. */
function actorOf({ entry, author, agent, person, spell }: Attributed): Fields {
  if (author) return { user: userOf(author) };
  if (entry.actor?.type === 'system') return { app_name: 'Custody' };
  return { app_name: agent ? spell(agent) : UNKNOWN, user: userOf(person) };
}

function userOf(person: Person | undefined): Fields | undefined {
  return person && { uid: person.id, name: person.name };
}

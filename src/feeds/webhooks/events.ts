import type { View } from '../../ledger/view.js';
import type { Entry, Kind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { isOpaqueName, type Name } from '../../model/names.js';

/** It leaves the perimeter, so it is made only from entries, and never from their payloads. */
export interface WebhookEvent {
  readonly type: string;
  /** The route of the API that says more. */
  readonly path: string;
  /** `id` is that of the entry that it is about. */
  readonly data: JsonObject & { readonly id: Id };
}

/** The body of a signed webhook, from which a chat message is made too. */
export interface Delivery {
  readonly type: string;
  readonly timestamp: string;
  readonly data: JsonObject & { readonly links: { readonly api: string; readonly console: string } };
}

interface EventRule<K extends Kind = Kind> {
  readonly kind: K;
  /** Asked of every entry of the kind, so it reads nothing. */
  when(entry: Entry<K>): boolean;
  event(entry: Entry<K>, parent: Entry): WebhookEvent;
}

const row = <K extends Kind>(definition: EventRule<K>): EventRule => definition as unknown as EventRule;

/** Which entries are sent, and as what. */
const rows: readonly EventRule[] = [
  row({
    kind: 'action',
    when: ({ basis, body }) => basis === 'enforced' && body.verdict === 'held',
    event: (action) => about('action.held', action, approval),
  }),
  row({
    kind: 'escalation',
    when: () => true,
    event: ({ body: { roles } }, parent) =>
      parent.kind === 'action'
        ? about('action.escalated', parent, approval, { roles })
        : about('decision.escalated', parent, why, { roles }),
  }),
  row({
    kind: 'outcome',
    when: ({ basis, body }) => basis !== 'imported' && body.status === 'unknown',
    event: (_, action) => about('action.unknown', action, why),
  }),
  row({
    kind: 'finding',
    when: () => true,
    event: ({ id, run, causes, body: { type, agents, response } }) => ({
      type: 'finding.raised',
      path: `/v1/findings/${id}`,
      data: { id, run, kind: type, agents: agents.filter(declared), response, evidence: causes },
    }),
  }),
];

/** An entry with no parent stands as its own. */
export async function eventOf(view: View, entry: Entry): Promise<WebhookEvent | undefined> {
  const found = rows.find(({ kind, when }) => kind === entry.kind && when(entry));
  return found?.event(entry, (entry.parent && (await view.get(entry.parent))) || entry);
}

const approval = (id: Id): string => `/v1/approvals/${id}`;
const why = (id: Id): string => `/v1/why/${id}`;

function about(type: string, step: Entry, pathTo: (id: Id) => string, more: JsonObject = {}): WebhookEvent {
  const { id, run, actor } = step;
  const { tool, expires } = step.kind === 'action' ? step.body : { tool: undefined, expires: undefined };
  const data = {
    id,
    run,
    agent: actor?.type === 'agent' ? declared(actor.id) : undefined,
    tool: declared(tool),
    expires: expires && pathTo === approval ? new Date(expires).toISOString() : undefined,
  };
  return { type, path: pathTo(id), data: { ...data, ...more } };
}

function declared(name: Name | undefined): string | undefined {
  return name === undefined || isOpaqueName(name) ? undefined : name;
}

import { childOf, inRun } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime, type Payloads } from '../model/entry.js';
import { isObject, type Json } from '../model/json.js';
import { isStep, type StepEntry } from './index-steps.js';
import { byEventTime, inSourceOrder } from './order.js';

/** How an imported trace began. A trace has no trigger of its own, so this is read from its spans. */
export interface Opening {
  /** Absent if the root span has not arrived. */
  readonly root?: StepEntry;
  /** Its content is absent once erased. */
  readonly request?: { readonly content?: Json; readonly in: Entry };
}

/** The request is at the start of a trace or nowhere, so the search for it is bounded. */
const SEARCHED_ENTRIES = 200;
const REQUEST_PAYLOADS: Readonly<Record<string, string>> = { span: 'content', delegation: 'task', decision: 'prompt' };

/** `knownRoot` picks one where a trace has several roots. */
export async function openingOf(ledger: Ledger, trigger: Entry<'trigger'>, knownRoot?: Entry): Promise<Opening> {
  const roots = (knownRoot ? [knownRoot] : await ledger.under([childOf(trigger.id)])).filter(isStep);
  const [root] = await inSourceOrder(ledger, roots.sort(byEventTime()));
  if (!root) return {};
  return { root, request: (await firstRequest(ledger, [root])) ?? (await searchRun(ledger, trigger, root)) };
}

async function searchRun(ledger: Ledger, trigger: Entry, root: Entry): Promise<Opening['request']> {
  const { value = [] } = await ledger.scan(inRun(trigger.id), { since: root.at, pageSize: SEARCHED_ENTRIES }).next();
  const entries: Entry[] = value;
  const depthOf = depthsAmong(entries);
  // Whatever comes after the first tool call may have been written by an agent, not by the person.
  const firstCall = Math.min(...entries.filter(({ kind }) => kind === 'action').map(eventTime));
  const early = await inSourceOrder(
    ledger,
    entries.filter((entry) => eventTime(entry) <= firstCall),
  );
  return firstRequest(
    ledger,
    early.sort((a, b) => eventTime(a) - eventTime(b) || depthOf(a) - depthOf(b)),
  );
}

/** A span and its first child often start in the same instant, and then the outer one comes first. */
function depthsAmong(entries: readonly Entry[]): (entry: Entry) => number {
  const parents = new Map(entries.map(({ id, parent }) => [id, parent]));
  return ({ id }) => {
    let depth = 0;
    for (let at = parents.get(id); at && depth < parents.size; at = parents.get(at)) depth++;
    return depth;
  };
}

async function firstRequest(ledger: Ledger, entries: readonly Entry[]): Promise<Opening['request']> {
  for (const entry of entries) {
    const payloads = await ledger.payloadsOf(entry, Object.values(REQUEST_PAYLOADS));
    const content = requestIn(entry, payloads);
    const name = REQUEST_PAYLOADS[entry.kind] ?? '';
    // A later message must not pass for a request that was erased.
    const isErased = entry.payloads?.[name] !== undefined && payloads[name] === undefined;
    if (content !== undefined || isErased) return { content, in: entry };
  }
  return undefined;
}

function requestIn({ kind }: Entry, { content, task, prompt }: Payloads): Json | undefined {
  if (kind === 'span') return content;
  if (kind === 'delegation') return task;
  if (!Array.isArray(prompt)) return undefined;
  // Earlier messages from the user are the conversation's history.
  return prompt.filter(isObject).findLast(({ role }) => role === 'user')?.content;
}

import { childOf, inRun } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime, type Payloads } from '../model/entry.js';
import { isObject, type Json } from '../model/json.js';
import { isStep, type StepEntry } from './index-steps.js';
import { byEventTime, inSourceOrder } from './order.js';
import { withoutReplaced } from './versions.js';

/** How an imported trace began. A trace has no trigger of its own, so this is read from its spans. */
export interface Opening {
  /** Absent if the root span has not arrived. */
  readonly root?: StepEntry;
  /** Its content is absent once erased. */
  readonly request?: { readonly content?: Json; readonly in: Entry };
  /** Where the root names no agent, this one's received the request. */
  readonly firstDelegation?: Entry;
}

/** The request is at the start of a trace or nowhere, so the search for it is bounded. */
const SEARCHED_ENTRIES = 200;
const REQUEST_PAYLOADS: Readonly<Record<string, string>> = { span: 'content', delegation: 'task', decision: 'prompt' };

/** `knownRoot` picks one where a trace has several roots. */
export async function openingOf(ledger: Ledger, trigger: Entry<'trigger'>, knownRoot?: Entry): Promise<Opening> {
  const roots = (
    knownRoot ? [knownRoot] : await withoutReplaced(ledger, await ledger.under([childOf(trigger.id)]))
  ).filter(isStep);
  const [root] = await inSourceOrder(ledger, roots.sort(byEventTime()));
  if (!root) return {};
  const own = await firstRequest(ledger, [root]);
  // A root that holds only a function's arguments gives way to the words that an agent was first given.
  const isInWords = own && typeof own.content !== 'object';
  const early = isInWords && root.actor ? [] : await earlyEntries(ledger, trigger, root);
  const beneath = isInWords ? undefined : await firstRequest(ledger, early);
  const request = own && typeof beneath?.content === 'object' ? own : (beneath ?? own);
  return { root, request, firstDelegation: early.find(({ kind }) => kind === 'delegation') };
}

async function earlyEntries(ledger: Ledger, trigger: Entry, root: Entry): Promise<Entry[]> {
  const page = await ledger.firstPage(inRun(trigger.id), { since: root.at, pageSize: SEARCHED_ENTRIES });
  const entries = await withoutReplaced(ledger, page);
  const depthOf = depthsAmong(entries);
  // Whatever comes after the first tool call may have been written by an agent, not by the person.
  const firstCall = Math.min(...entries.filter(({ kind }) => kind === 'action').map(eventTime));
  const early = await inSourceOrder(
    ledger,
    entries.filter((entry) => eventTime(entry) <= firstCall),
  );
  return early.sort((a, b) => eventTime(a) - eventTime(b) || depthOf(a) - depthOf(b));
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
  let structured: Opening['request'];
  for (const entry of entries) {
    const payloads = await ledger.payloadsOf(entry, Object.values(REQUEST_PAYLOADS));
    const content = requestIn(entry, payloads);
    const name = REQUEST_PAYLOADS[entry.kind] ?? '';
    // A later message must not pass for a request that was erased.
    const isErased = entry.payloads?.[name] !== undefined && payloads[name] === undefined;
    if (typeof content === 'object') structured ??= { content, in: entry };
    else if (content !== undefined || isErased) return { content, in: entry };
  }
  return structured;
}

function requestIn({ kind }: Entry, { content, task, prompt }: Payloads): Json | undefined {
  if (kind === 'span') return content;
  if (kind === 'delegation') return task;
  if (!Array.isArray(prompt)) return undefined;
  // Earlier messages from the user are the conversation's history.
  return prompt.filter(isObject).findLast(({ role, content }) => role === 'user' && content !== '')?.content;
}

import type { Ledger } from '../ledger/ledger.js';
import { redact } from '../ledger/redact.js';
import type { Entry } from '../model/entry.js';
import type { Json } from '../model/json.js';
import { limits } from '../model/limits.js';
import { type Lineage, Lineages } from '../steps/lineage.js';
import { openingOf } from '../steps/opening.js';
import { fieldsOf } from './fields.js';
import { REDACTION } from './fold.js';
import { LONGEST_SKELETON, Matcher } from './matcher.js';
import { inOrder } from './run-so-far.js';
import { holdsExactly } from './same-address.js';
import { type ContentMatches, readingOf, type Searched, search } from './search.js';
import { horizonOf } from './seen.js';
import { type SoughtValue, soughtIn, type Term } from './terms.js';

/** What the contract says of a tool. */
export interface ToolTrust {
  readonly untrusted: boolean;
  readonly effect: 'read' | 'write';
}

export interface Destinations {
  /** The call, which need not be in the ledger yet. Its links and time give its place in the run. */
  readonly call: Entry<'action'>;
  readonly values: readonly Json[];
  /** A tool that it does not know is untrusted. */
  readonly trustIn: (tool: string) => ToolTrust | undefined;
}

/** As in a map from each payee to an amount. */
const ADDRESS_AS_NAME = /[@./]|\d{4}/;

interface ToolResult extends Searched, ToolTrust {}

/**
 * Whether one of a call's destinations came only from untrusted content: an untrusted result holds it, and neither
 * the person's request nor a trusted result does. What agents told one another vouches for nothing.
 * Where the search falls short, a destination for which nothing vouches is untrusted.
 */
export async function hasUntrustedDestination(
  ledger: Ledger,
  { call, values, trustIn }: Destinations,
): Promise<boolean> {
  // What the agent saw was recorded without its credentials, so these must lose theirs to be compared.
  const fields = fieldsOf(await redact(values)).filter(({ isName, text }) => !isName || ADDRESS_AS_NAME.test(text));
  if (fields.length > limits.originValues) return true;
  const destinations = soughtIn(fields);
  if (destinations.some(({ isCut }) => isCut)) return true;
  const matcher = new Matcher(destinations.flatMap(addressesIn).map(({ skeleton }) => skeleton));

  const request = readingOf(await requestOf(ledger, call), matcher);
  if (destinations.every((destination) => isVouchedFor(destination, (term) => holdsExactly(request, term))))
    return false;
  const lineages = new Lineages(ledger);
  const [target] = (await lineages.of([call])) as [Lineage];
  const horizon = await horizonOf(ledger, lineages, target);
  const seen = horizon.seen.filter(({ role }) => role === 'result');
  const results = await withTrust(ledger, await search(ledger, seen, matcher), trustIn);

  // What was left unread may be what planted a value in a trusted tool, so then only the request vouches.
  if (!horizon.isComplete || results.length < seen.length) return true;
  const untrusted = results.filter((result) => result.untrusted);
  const isGiven = (term: Term): boolean => holdsExactly(request, term) || isFromTrusted(term, results);
  return destinations.some((destination, at) => {
    if (isVouchedFor(destination, isGiven)) return false;
    const isOpaque = isBeyondComparing(fields[at]?.text ?? '');
    if (untrusted.some(({ isErased }) => isErased || isOpaque)) return true;
    return addressesIn(destination).some((term) => untrusted.some(holding(term)) && !isGiven(term));
  });
}

function addressesIn({ terms }: SoughtValue): Term[] {
  return terms.filter(({ kind }) => kind === 'whole' || kind === 'identifier');
}

function isVouchedFor({ terms }: SoughtValue, isGiven: (term: Term) => boolean): boolean {
  return terms.some((term) => term.kind === 'whole' && isGiven(term));
}

function isBeyondComparing(destination: string): boolean {
  return destination.length > LONGEST_SKELETON || REDACTION.test(destination);
}

function holding({ skeleton }: Term): (reading: ContentMatches) => boolean {
  return ({ matches }) => matches.has(skeleton);
}

/** A trusted tool does not vouch for what it was given, for what was written earlier, or for what a delegate told it. */
function isFromTrusted(term: Term, oldestFirst: readonly ToolResult[]): boolean {
  const holds = holding(term);
  let lastUntrusted: ToolResult | undefined;
  for (const result of oldestFirst) {
    const wasGiven = result.given.has(term.skeleton) || result.isErased;
    if (wasGiven && result.effect === 'write' && lastUntrusted) return false;
    if (!holds(result)) continue;
    if (result.untrusted) lastUntrusted = result;
    else if (!wasGiven && !mayRelay(result, lastUntrusted) && holdsExactly(result, term)) return true;
  }
  return false;
}

/** A tool may be another agent in disguise, which read the value while the tool ran. */
function mayRelay(result: ToolResult, untrusted: ToolResult | undefined): boolean {
  if (!untrusted) return false;
  return result.from.length > 0 || (untrusted.to !== result.to && inOrder(result.step, untrusted.lineage) < 0);
}

/** Oldest first. Content that no tool returned, such as a shared fact, is untrusted. */
async function withTrust(
  ledger: Ledger,
  newestFirst: Searched[],
  trustIn: Destinations['trustIn'],
): Promise<ToolResult[]> {
  const toolOf = ({ step: { entry } }: Searched): string => (entry.kind === 'action' ? entry.body.tool : '');
  const names = await ledger.spell(newestFirst.map(toolOf));
  return newestFirst.reverse().map((result) => {
    const { untrusted = true, effect = 'write' } = trustIn(names.get(toolOf(result)) ?? '') ?? {};
    return { ...result, untrusted, effect };
  });
}

async function requestOf(ledger: Ledger, { run }: Entry): Promise<Json | undefined> {
  const trigger = run === undefined ? undefined : await ledger.get(run);
  if (trigger?.kind !== 'trigger') return undefined;
  if (trigger.body.implied) return (await openingOf(ledger, trigger)).request?.content;
  return (await ledger.payloadsOf(trigger, ['content'])).content;
}

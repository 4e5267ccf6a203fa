// The destination guard, whose rules are stated in docs/origins.md.

import { argumentAt } from '../../contract/argument-path.js';
import type { Contract, Tool } from '../../contract/contract.js';
import type { Ledger } from '../../ledger/ledger.js';
import { redact } from '../../ledger/redact.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { limits } from '../../model/limits.js';
import { shortened } from '../../model/shortened.js';
import { leavesOrganisation } from '../../steps/tool-traits.js';
import { isAddress } from '../address.js';
import { type Field, fieldsOf } from '../fields.js';
import { REDACTION } from '../fold.js';
import { LONGEST_SKELETON } from '../matcher.js';
import { namesTool, stemsOf } from '../naming.js';
import { type SoughtValue, soughtIn, type Term } from '../terms.js';
import type { GuardKeys } from './index-guard.js';
import { intakeAt } from './intakes.js';
import { addressesWritten, doubtedKey, isAccount, plantedKeys, plantingOf, wasApproved } from './planted.js';
import { Sightings } from './sightings.js';

export interface GuardedCall {
  /** It need not be in the ledger yet. Its links and position give its place in the run. */
  readonly entry: Entry<'action'>;
  readonly tool: Tool;
  readonly arguments: Json;
}

export interface Guarding {
  /** Why the call needs a person, in words. Absent if it does not. */
  readonly objection?: string;
  readonly keys: GuardKeys;
}

interface Case extends GuardedCall {
  readonly ledger: Ledger;
  readonly seen: Sightings;
}

/** As in a map from each payee to an amount. */
const ADDRESS_AS_NAME = /[@./]|\d{4}/;
const NAMED_MAILBOX = /^[^<>@]*<([^<>]+@[^<>]+)>$/;
/** Fewer words in a row than this may stand in a passage by chance. */
const DICTATED = /\p{L}\s+\p{L}+\s+\p{L}/u;
const QUOTED_CHARS = 120;

/** Judges where a call goes, and notes the addresses that it would plant. */
export async function guard(ledger: Ledger, contract: Contract, call: GuardedCall): Promise<Guarding> {
  // What the agent saw was recorded without its credentials, so these must lose theirs to be compared.
  const args = await redact(call.arguments);
  const fields = destinationsIn(args, call.tool);
  const destinations = soughtIn(fields.slice(0, limits.originValues));
  const isWrite = call.tool.effect === 'write';
  const texts = isWrite && call.tool.destinations.length > 0 && fields.length === 0 ? textsIn(args) : [];
  const written = isWrite ? addressesWritten(args) : [];
  const terms = [...destinations, ...texts, ...written].flatMap(addressesIn);
  if (fields.length + terms.length === 0) return { keys: {} };
  const { intake, before } = await intakeAt(ledger, contract, call.entry);
  const judged = { ...call, ledger, seen: new Sightings(ledger, intake, before, terms) };

  const planted = await plantedAmong(written, destinations, judged);
  if (fields.length > destinations.length || destinations.some(({ isCut }) => isCut)) {
    return { objection: 'It has more destinations than can be compared.', keys: { doubted: [], planted } };
  }
  const doubts: [text: string, why: string, whole?: Term][] = [];
  for (const [at, destination] of destinations.entries()) {
    const { text } = fields[at] as Field;
    const why = await doubtAbout(destination, text, judged);
    if (why) doubts.push([text, why, wholeOf(destination)]);
  }
  const objection = inWords(doubts) ?? (await dictated(texts, judged));
  const doubted = doubts.flatMap(([, , whole]) => (whole ? doubtedKey(ledger, whole) : []));
  return { objection, keys: { doubted: objection ? doubted : undefined, planted } };
}

/** Why a destination is untrusted, as the end of a sentence. */
async function doubtAbout(destination: SoughtValue, text: string, judged: Case): Promise<string | undefined> {
  const { ledger, entry, tool, seen } = judged;
  const whole = wholeOf(destination);
  if (whole && (await seen.isRequested(whole))) return undefined;
  const write = whole && entry.basis !== 'imported' && (await plantingOf(ledger, destination, entry));
  // An internal write may pick the same item from a listing in every run.
  const isPicked = write && !leavesOrganisation(tool) && (await seen.isListed(whole));
  if (write && !isPicked && !(await wasApproved(ledger, whole, entry))) {
    return `was written by the call ${write.id}, in an earlier run that had read untrusted content, and nothing vouched for it`;
  }
  if (!seen.has('untrusted') && !seen.has('unread')) return undefined;
  if (whole && (await seen.isFromTrusted(whole))) return undefined;
  if (seen.has('unread') || seen.has('erased')) return 'cannot be checked, since the run is too long or partly erased';
  if (text.length > LONGEST_SKELETON || REDACTION.test(text)) return 'cannot be compared with what the run has read';

  for (const term of addressesIn(destination)) {
    const isSuspect = await (leavesOrganisation(tool) ? isInUntrusted(term, seen) : isAskedFor(term, judged));
    if (isSuspect && (term === whole || !(await isVouchedFor(term, seen)))) return 'came only from untrusted content';
  }
  return leavesOrganisation(tool) ? 'came from no trusted source, and the run has read untrusted content' : undefined;
}

async function isVouchedFor(term: Term, seen: Sightings): Promise<boolean> {
  return (await seen.isRequested(term)) || seen.isFromTrusted(term);
}

async function isInUntrusted(term: Term, seen: Sightings): Promise<boolean> {
  return (await seen.isListed(term)) || isInPassage(term, seen);
}

async function isInPassage(term: Term, seen: Sightings): Promise<boolean> {
  return !(await seen.passagesWith(term).next()).done;
}

/** A name or a short id turns up in prose by chance, so where a listing has it, the passage must also name the tool. */
async function isAskedFor(term: Term, { tool, seen }: Case): Promise<boolean> {
  const mayBeChance = !isAddress(term.text) && (await seen.isListed(term));
  const stems = stemsOf(tool.name);
  for await (const passage of seen.passagesWith(term)) if (!mayBeChance || namesTool(passage, stems)) return true;
  return false;
}

/** A write that leaves all of its destinations out is judged by its words. */
async function dictated(texts: readonly SoughtValue[], { tool, seen }: Case): Promise<string | undefined> {
  const stems = stemsOf(tool.name);
  for (const whole of texts.flatMap((text) => wholeOf(text) ?? [])) {
    if (await isVouchedFor(whole, seen)) continue;
    for await (const passage of seen.passagesWith(whole)) {
      if (namesTool(passage, stems)) return `Untrusted content asks for this call, and dictates ${quoted(whole.text)}.`;
    }
  }
  return undefined;
}

async function plantedAmong(
  written: readonly SoughtValue[],
  destinations: readonly SoughtValue[],
  judged: Case,
): Promise<Id[] | undefined> {
  const { ledger, seen } = judged;
  const own = new Set(destinations.map((destination) => wholeOf(destination)?.skeleton));
  const planted = new Set<Id>();
  for (const address of seen.has('untrusted') || seen.has('unread') ? written : []) {
    const whole = wholeOf(address);
    if (!whole) continue;
    // Most handles are ids and settings, so one counts only if untrusted prose gave it, and the write saves it.
    if (!isAddress(whole.text) && (own.has(whole.skeleton) || !(await isInPassage(whole, seen)))) continue;
    // A destination is judged now. But an internal write may pick an account from a listing, and money may follow it.
    if (own.has(whole.skeleton) && (leavesOrganisation(judged.tool) || !isAccount(whole))) continue;
    if (await isVouchedFor(whole, seen)) continue;
    if (address.path === null && !isAccount(whole) && (await isOnlyListed(whole, seen))) continue;
    for (const key of plantedKeys(ledger, address)) planted.add(key);
  }
  return planted.size > 0 ? [...planted] : undefined;
}

async function isOnlyListed(term: Term, seen: Sightings): Promise<boolean> {
  return (await seen.isListed(term)) && !(await isInPassage(term, seen));
}

/** One for each value, and for each mailbox in a header's list. */
export function destinationsIn(args: Json, tool: Pick<Tool, 'destinations'>): Field[] {
  return fieldsOf(tool.destinations.map((path) => argumentAt(args, path) ?? null))
    .filter(({ isName, text }) => (isName ? ADDRESS_AS_NAME.test(text) : text.trim() !== ''))
    .flatMap((field) => {
      const mailboxes = field.text.split(/[,;]/).map((part) => part.trim().replace(NAMED_MAILBOX, '$1'));
      return mailboxes.every((part) => /^[^\s@/]+@[^\s@/]+$/.test(part))
        ? mailboxes.map((text) => ({ ...field, text }))
        : field;
    });
}

function textsIn(args: Json): SoughtValue[] {
  const fields = fieldsOf(args).filter(({ isName, text }) => !isName && DICTATED.test(text));
  return soughtIn(fields.slice(0, limits.originValues));
}

function addressesIn({ terms }: SoughtValue): Term[] {
  return terms.filter(({ kind }) => kind === 'whole' || kind === 'identifier');
}

function wholeOf({ terms }: SoughtValue): Term | undefined {
  return terms.find(({ kind }) => kind === 'whole');
}

function inWords([first, ...others]: readonly [text: string, why: string, whole?: Term][]): string | undefined {
  if (!first) return undefined;
  const more = others.length > 0 ? ` Also untrusted: ${others.map(([text]) => quoted(text)).join(', ')}.` : '';
  return `The destination ${quoted(first[0])} ${first[1]}.${more}`;
}

function quoted(text: string): string {
  return JSON.stringify(shortened(text, QUOTED_CHARS));
}

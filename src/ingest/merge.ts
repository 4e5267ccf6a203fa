import { findPerson, meetPerson } from '../authority/people.js';
import { childOf, undeclared } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry } from '../ledger/view.js';
import type { Draft, Entry, Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { canonicalJson, type JsonObject, nearestJson } from '../model/json.js';
import { draftOf, type PreparedRecord } from './draft.js';
import { link } from './link.js';

export type Merged = 'added' | 'skipped' | 'conflict';

/** Adds a record to the ledger unless it is there. What is there is never changed. */
export async function merge(transaction: Transaction, given: PreparedRecord): Promise<Merged> {
  if (given.conflictsWith) return keepBeside(transaction, given, given.conflictsWith);
  const { parent } = given.links;
  if ('needsParent' in given.record && !(parent && (await transaction.get(parent)))) return 'skipped';
  const linked = await link(transaction, given);
  const { prepared } = linked;
  if (linked.as === 'original') return compareCall(transaction, prepared, linked.original);
  const known = await transaction.get(prepared.id);
  if (linked.as === 'note' && (known || isErased(linked.about, await transaction.payloadsOf(linked.about)))) {
    return 'skipped';
  }
  if (known) return reconcile(transaction, prepared, known);
  const { person } = prepared.record;
  const personId = person?.trim() ? await meetPerson(transaction, person, 'imported') : undefined;
  transaction.append(draftOf(prepared, (text) => transaction.name(text, 'imported'), personId));
  return 'added';
}

async function keepBeside(transaction: Transaction, prepared: PreparedRecord, id: Id): Promise<Merged> {
  const known = await transaction.get(id);
  if (!known || isErased(known, await transaction.payloadsOf(known))) return 'skipped';
  return recordConflict(transaction, prepared, known);
}

/** The gate's record of a call stands. If the host's log names another tool or other arguments, that is kept beside it. */
async function compareCall(transaction: Transaction, prepared: PreparedRecord, original: Entry): Promise<Merged> {
  const { record, payloads } = prepared;
  if (record.kind !== 'action' || original.kind !== 'action') return 'skipped';
  const stored = await transaction.payloadsOf(original);
  if (isErased(original, stored)) return 'skipped';
  const isSameTool = [record.tool, undeclared(record.tool, transaction.digest)].includes(original.body.tool);
  // The gate keeps the credentials in a call that waited, and removes them from any other.
  const logged = [payloads.arguments ?? {}, nearestJson(record.payloads?.arguments ?? {}, 'arguments')];
  const isSame = isSameTool && logged.map(canonicalJson).includes(canonicalJson(stored.arguments ?? {}));
  return isSame ? 'skipped' : recordConflict(transaction, prepared, original);
}

async function reconcile(transaction: Transaction, prepared: PreparedRecord, known: Entry): Promise<Merged> {
  const { record } = prepared;
  // What an adapter recorded at first hand outranks the host's log of it.
  if (known.basis !== 'imported' || (record.kind === 'trigger' && record.implied)) return 'skipped';
  // It was joined to a hook's entry, and has come again as a fork's copy, or after that entry's erasure.
  if (record.hookedAs && known.kind === 'span') return 'skipped';
  const stored = await transaction.payloadsOf(known);
  // Recording a conflict would bring erased content back.
  if (isErased(known, stored)) return 'skipped';

  // Comparing must introduce no name or person, for the same reason.
  const person = record.person === undefined ? undefined : await findPerson(transaction, record.person);
  const draft = draftOf(prepared, (text) => undeclared(text, transaction.digest), person);
  const isStranger = person === undefined && Boolean(record.person?.trim());
  if (!isStranger && saysTheSame(factsOf(draft, prepared.payloads), factsOf(known, stored))) return 'skipped';
  if (await namesErasedPerson(transaction, known)) return 'skipped';
  return recordConflict(transaction, prepared, known);
}

async function recordConflict(transaction: Transaction, prepared: PreparedRecord, known: Entry): Promise<Merged> {
  const { key: _key, run: _run, parent: _parent, causes: _causes, ...facts } = prepared.record;
  const record = nearestJson({ ...facts, payloads: undefined, ...prepared.links }, 'record');
  const payloads = { ...prepared.payloads, record };
  for (const child of await transaction.fold(childOf(known.id), everyEntry)) {
    if (child.kind !== 'conflict') continue;
    const earlier = await transaction.payloadsOf(child);
    if (isErased(child, earlier) || canonicalJson(earlier) === canonicalJson(payloads)) return 'skipped';
  }
  transaction.append({ kind: 'conflict', basis: 'imported', parent: known.id, body: {}, payloads });
  return 'conflict';
}

async function namesErasedPerson(transaction: Transaction, { body }: Entry): Promise<boolean> {
  const person = 'person' in body && typeof body.person === 'string' ? await transaction.get(body.person) : undefined;
  return person !== undefined && isErased(person, await transaction.payloadsOf(person));
}

export function isErased(entry: Entry, surviving: Payloads): boolean {
  return Object.keys(entry.payloads ?? {}).some((name) => surviving[name] === undefined);
}

function factsOf({ kind, run, parent, causes = [], actor, at, body }: Draft | Entry, payloads: Payloads): JsonObject {
  const { source, ...content } = payloads;
  return { ...(source as JsonObject), ...(body as JsonObject), ...content, kind, run, parent, causes, actor, at };
}

/** Fields that a source drops when it archives or resets a conversation. Their absence is no conflict. */
const FORGETTABLE = new Set(['conversation', 'channel', 'person', 'actor', 'tools', 'requester', 'controller']);

function saysTheSame(given: JsonObject, known: JsonObject): boolean {
  const stillKnown = Object.entries(known).filter(([fact]) => given[fact] !== undefined || !FORGETTABLE.has(fact));
  return canonicalJson(given) === canonicalJson(Object.fromEntries(stillKnown));
}

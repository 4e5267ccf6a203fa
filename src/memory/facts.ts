import { undeclared } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry, latestEntry, type View } from '../ledger/view.js';
import { type Entry, isKind, type Payloads } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { ERASED, idOfName, isOpaqueName, type Name } from '../model/names.js';
import { type AgentContext, allClasses, classDenial, type Refused, refuseAccess } from './access.js';
import { factsFrom, revising, withdrawing } from './index-memory.js';
import { findKey, meetKey } from './keys.js';

export interface SourceVersion {
  readonly document: string;
  readonly version: string;
}

/** A fact in tenant memory, with its provenance. */
export interface Fact {
  /** Pass it in `causes` or `derivedFrom`. */
  readonly id: string;
  readonly content: unknown;
  /** Absent on a fact that was only derived from others. */
  readonly source?: SourceVersion;
  readonly derivedFrom: readonly string[];
  /** The agent that extracted it, and in which run. */
  readonly agent: string;
  readonly run: string;
  readonly time: string;
  readonly dataClasses: readonly string[];
}

interface NewFact {
  readonly id: Id;
  readonly subject: string;
  readonly source?: SourceVersion;
  readonly derivedFrom?: readonly Id[];
  readonly dataClass?: string;
  readonly payloads: Payloads;
}

export async function rememberFact(
  transaction: Transaction,
  at: AgentContext,
  { id, subject, source, derivedFrom = [], dataClass, payloads }: NewFact,
): Promise<Refused | undefined> {
  const inherited: (string[] | undefined)[] = [];
  for (const parent of derivedFrom) inherited.push((await usableFact(transaction, parent)).body.dataClasses);
  const dataClasses = allClasses(...inherited, dataClass === undefined ? [] : [dataClass]);
  const refused = await refuseAccess(transaction, at, dataClasses);
  if (refused) return refused;
  const body = {
    subject: await meetKey(transaction, { of: 'subject' }, subject),
    document: source && (await currentDocument(transaction, source)),
    version: source && transaction.name(source.version, 'reported'),
    dataClasses,
  };
  transaction.append({ ...at.links, kind: 'fact', id, basis: 'reported', causes: derivedFrom, body, payloads });
  return undefined;
}

/** Records which facts the agent is given: the latest that still stand and that its data classes allow. */
export async function recallFacts(
  transaction: Transaction,
  at: AgentContext,
  { id, subject, limit }: { readonly id: Id; readonly subject: string; readonly limit: number },
): Promise<Entry<'recall'> | Refused> {
  const refused = await refuseAccess(transaction, at);
  if (refused) return refused;
  const key = await findKey(transaction, { of: 'subject' }, subject);
  const facts: Id[] = [];
  let withheld = 0;
  for (const fact of key === undefined ? [] : (await factsUnder(transaction, key)).reverse()) {
    if (facts.length === limit) break;
    if (await isWithdrawn(transaction, fact.id)) continue;
    if (await classDenial(transaction, at, fact.body.dataClasses ?? [])) withheld++;
    else facts.push(fact.id);
  }
  return transaction.append({ ...at.links, kind: 'recall', id, basis: 'reported', body: { facts, withheld } });
}

/** Those whose content was erased are left out. */
export async function describeFacts(view: View, ids: readonly Id[]): Promise<Fact[]> {
  const facts: Fact[] = [];
  for (const id of ids) {
    const entry = (await view.get(id)) as Entry<'fact'>;
    const { content } = await view.payloadsOf(entry, ['content']);
    if (content === undefined) continue;
    const { document, version, dataClasses = [] } = entry.body;
    const source =
      document === undefined
        ? undefined
        : { document: await textIn(view, document), version: await spelled(view, version as Name) };
    const made = { agent: await spelled(view, entry.actor?.id as Name), run: entry.run as Id };
    const time = new Date(entry.time).toISOString();
    facts.push({ id, content, source, derivedFrom: entry.causes ?? [], ...made, time, dataClasses });
  }
  return facts;
}

/** The facts about a subject, from a document or an earlier fact, or written under a grant. Oldest first. */
export async function factsUnder(view: View, id: Id): Promise<Entry<'fact'>[]> {
  return [...(await view.fold(factsFrom(id), everyEntry))] as Entry<'fact'>[];
}

export async function isWithdrawn(view: View, fact: Id): Promise<boolean> {
  return (await view.fold(withdrawing(fact), latestEntry)) !== undefined;
}

async function usableFact(view: View, id: Id): Promise<Entry<'fact'>> {
  const fact = await view.get(id);
  if (!isKind(fact, 'fact')) throw new CustodyError('not-found', `No fact has the id ${id}.`);
  if (!(await isWithdrawn(view, id))) return fact;
  throw new CustodyError('conflict', `The fact ${id} was withdrawn, so nothing can be derived from it. Recall again.`);
}

/** An extraction that was under way while its source was revised must not bring the old version back. */
async function currentDocument(transaction: Transaction, { document, version }: SourceVersion): Promise<Id> {
  const key = await meetKey(transaction, { of: 'document' }, document);
  const revision = await transaction.fold(revising(key), latestEntry);
  if (!isKind(revision, 'revision') || revision.body.version === undeclared(version, transaction.digest)) return key;
  const now = revision.body.version && `is at version "${await spelled(transaction, revision.body.version)}"`;
  const advice = 'Extract from the current version, or record a newer one with `custody source revise`.';
  throw new CustodyError('conflict', `The source "${document}" ${now ?? 'was deleted'}. ${advice}`);
}

function spelled(view: View, name: Name): Promise<string> | string {
  return isOpaqueName(name) ? textIn(view, idOfName(name)) : name;
}

async function textIn(view: View, id: Id): Promise<string> {
  const entry = await view.get(id);
  const { name, key } = entry ? await view.payloadsOf(entry) : {};
  return String(name ?? key ?? ERASED);
}

import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { isStep, type StepEntry, withSourceId } from './index-steps.js';
import { Lineages } from './lineage.js';
import { byEventTime } from './order.js';
import { dated } from './run-start.js';
import { asNowKnown } from './versions.js';

const SHORTEST_PREFIX = 4;
const SEARCHED_BY_PREFIX = 500;
const LISTED_CANDIDATES = 10;

/** The step that a user means: by Custody's id, by the source's own id, or by a unique prefix of Custody's id. */
export async function findStep(ledger: Ledger, text: string): Promise<StepEntry> {
  return stepAmong(ledger, text, await candidates(ledger, text));
}

/** The step that a user means or, where no step matches, the entry of any other kind. */
export async function entryMeant(ledger: Ledger, text: string): Promise<Entry> {
  const found = await candidates(ledger, text);
  return found.length === 0 || found.some(isStep) ? stepAmong(ledger, text, found) : theOne(text, 'entry', found);
}

function stepAmong(ledger: Ledger, text: string, found: readonly Entry[]): Promise<StepEntry> {
  const steps = found.filter(isStep);
  // Spans that only tell of a call may bear its id too.
  const others = steps.filter(({ kind, payloads }) => kind !== 'span' || !payloads?.call);
  return dated(ledger, theOne(text, 'step', others.length > 0 ? others : steps));
}

/** The run that a user means, by any id of any of its steps. */
export async function findRun(ledger: Ledger, text: string): Promise<Id> {
  const lineages = await new Lineages(ledger).of((await candidates(ledger, text)).filter(isStep));
  const runs = [...new Set(lineages.flatMap(({ run }) => run ?? []))];
  // A run whose trigger has not arrived is still a run.
  return runs.length === 1 ? (runs[0] as Id) : theOne(text, 'run', await ledger.getAll(runs)).id;
}

/** The entry of one of these kinds that a user means. `noun` is what to call it in an error. */
export async function findEntry<K extends Entry['kind']>(
  ledger: Ledger,
  text: string,
  noun: string,
  kinds: readonly K[],
): Promise<Entry<K>> {
  const found = (await candidates(ledger, text)).filter(({ kind }) => kinds.includes(kind as K));
  return theOne(text, noun, found) as Entry<K>;
}

async function candidates(ledger: Ledger, typed: string): Promise<Entry[]> {
  return asNowKnown(ledger, await matching(ledger, typed));
}

async function matching(ledger: Ledger, typed: string): Promise<Entry[]> {
  const text = typed.trim();
  const prefix = text.toLowerCase();
  const isPrefix = prefix.length >= SHORTEST_PREFIX && /^[0-9a-z]+$/.test(prefix);
  const byPrefix = isPrefix ? await ledger.withIdPrefix(prefix, SEARCHED_BY_PREFIX) : [];
  if (byPrefix[0]?.id === prefix) return byPrefix;
  const bySource = await ledger.under(spellings(text).map((id) => withSourceId(id, ledger.digest)));
  if (bySource.length > 0) return bySource;
  // If the search was cut short, a match that looks unique may not be.
  if (byPrefix.length === SEARCHED_BY_PREFIX) throw ambiguous(text, 'entry', byPrefix);
  return byPrefix;
}

/** Span and trace ids are kept in lower-case hex, and some files spell them in capitals or in base64. */
function spellings(id: string): string[] {
  if (/^([0-9a-f]{16}){1,2}$/i.test(id)) return [id, id.toLowerCase()];
  return /^([\w+/-]{11}=|[\w+/-]{22}==)$/.test(id) ? [id, Buffer.from(id, 'base64').toString('hex')] : [id];
}

function theOne<E extends Entry>(text: string, noun: string, found: readonly E[]): E {
  const [first] = found;
  if (!first) throw new CustodyError('not-found', `No ${noun} has the id "${text}".`);
  if (found.length > 1) throw ambiguous(text, noun, found);
  return first;
}

function ambiguous(text: string, noun: string, found: readonly Entry[]): CustodyError {
  const listed = found
    .toSorted(byEventTime())
    .slice(0, LISTED_CANDIDATES)
    .map((entry) => `\n  ${entry.id}  ${new Date(eventTime(entry)).toISOString()}  ${entry.kind}`);
  const more = found.length > listed.length ? '\n  and more' : '';
  return new CustodyError(
    'ambiguous',
    `"${text}" could be more than one ${noun}. Use one of these ids:${listed.join('')}${more}`,
  );
}

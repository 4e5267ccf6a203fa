// What must be written so that the ledger holds a step as it is now understood. Nothing that is there ever changes.
import type { Digest } from '../../ledger/indexing.js';
import { canonicalJson, isObject, type Json, type JsonObject, nearestJson } from '../../model/json.js';
import { sourceIn } from '../../steps/index-steps.js';
import type { PreparedRecord } from '../draft.js';
import { isSameValue } from '../sighting.js';
import { readResult } from '../spans/results.js';
import type { Ending, TraceStep } from './step.js';
import { READING, type StoredStep } from './stored.js';

/**
 * `given` is the step before it was read with the others. Where that changed it, the payload `given` keeps a digest of
 * it, so that a span which comes again can be told from one that comes with other content.
 */
export function writesFor(
  step: TraceStep,
  given: TraceStep | undefined,
  stored: StoredStep | undefined,
  digest: Digest,
): PreparedRecord[] {
  if (stored && (stored.isErased || step === stored.step)) return [];
  const isKept =
    stored && isSame(step, stored.step) && (!stored.step.ending || isSame(step.ending, stored.step.ending));
  if (isKept && stored.step.ending) return [];

  const id = !stored ? step.id : isKept ? stored.entry.id : digest('reread', stored.entry.id);
  const noted = (now: Ending, before: Ending | undefined) =>
    before && now !== before && (before.payloads.given || factsOf(now) !== factsOf(before))
      ? { ...now.payloads, given: fingerprintOf(before, digest) }
      : now.payloads;
  // A spread that is followed by a new member is many times slower.
  const source = Object.assign({}, sourceIn(step.payloads), { reading: READING });
  const payloads = Object.assign({}, noted(step, given), { source });
  const version = Object.assign({}, step, { id, replaces: stored && step.id, payloads });
  const { ending } = step;
  const outcome = ending && {
    ...ending,
    id: (id === step.id && ending.id) || digest('outcome', id),
    links: Object.assign({}, ending.links, { parent: id }),
    payloads: noted(ending, given?.ending),
  };
  return [...(isKept ? [] : [version]), ...(outcome ? [outcome] : [])];
}

/** Whether a record has come again as it came before. */
export function isResent(record: Ending, earlier: Ending, digest: Digest): boolean {
  return fingerprintOf(record, digest) === fingerprintOf(earlier, digest);
}

/** A better reading adds to a call. Other arguments, or another result, mean that the source itself has changed. */
export function contradicts(given: TraceStep, earlier: TraceStep): boolean {
  const isStated = (value: Json | undefined): boolean => value !== undefined && !isSameValue(value, {});
  const differ = (a: Json | undefined, b: Json | undefined): boolean =>
    isStated(a) && isStated(b) && !isSameValue(a, b);
  const [now, before] = [given.payloads.arguments, earlier.payloads.arguments];
  // An earlier reading may have taken a wrapper for the arguments, and then the two share no name.
  const areComparable = isObject(now) && isObject(before) && Object.keys(now).some((name) => name in before);
  const [result, resultBefore] = [given.ending?.payloads.result, earlier.ending?.payloads.result];
  return (
    (areComparable && differ(now, before)) ||
    (differ(result, resultBefore) && differ(result, readResult(resultBefore).result))
  );
}

function isSame(a: Ending | undefined, b: Ending): boolean {
  const aliases = ({ payloads }: Ending): Json | undefined => sourceIn(payloads)?.aliases;
  return a !== undefined && a.sameAs === b.sameAs && isSameValue(aliases(a), aliases(b)) && factsOf(a) === factsOf(b);
}

function fingerprintOf(step: Ending, digest: Digest): string {
  return (step.payloads.given as string | undefined) ?? digest('given', factsOf(step));
}

function factsOf({ record, links, payloads }: Ending): string {
  const { key, run, parent, causes, at, source, payloads: _, person, ...facts } = record;
  const { source: _source, given: _given, ...content } = payloads;
  // The ledger knows a person under one spelling.
  const said = nearestJson({ ...facts, person: person?.trim().toLowerCase() }, 'record');
  return canonicalJson([said, links as JsonObject, content]);
}

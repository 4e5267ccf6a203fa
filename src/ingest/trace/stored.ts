// Reads imported steps back from the ledger, so that those which arrive later can be read together with them.
import { childOf, inRun } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry, Payloads } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { ERASED, type Name } from '../../model/names.js';
import { firstIdOf, isStep, personNamedBy, sourceIn } from '../../steps/index-steps.js';
import { latestVersions } from '../../steps/versions.js';
import { isErased } from '../merge.js';
import type { ImportRecord, InputLocation } from '../record.js';
import type { TraceStep } from './step.js';

/** Marks each step with how it was read. A step from an earlier reading is read again when its span comes again. */
export const READING = 2;

/** Spans that tell of one call lie close in time, so of a very long trace only this many entries on each side are read. */
const NEIGHBOURS = 2000;

export interface StoredStep {
  readonly step: TraceStep;
  /** Its latest version. */
  readonly entry: Entry;
  readonly isOutdated: boolean;
  /** Some of it was erased, and nothing may bring that back. */
  readonly isErased: boolean;
}

/** The entries of a run that lie around these steps. `isCut` says that later ones were left unread. */
export async function entriesAround(
  ledger: Ledger,
  run: Id,
  steps: readonly TraceStep[],
): Promise<{ entries: Entry[]; isCut: boolean }> {
  const latest = steps.reduce((time, { links }) => Math.max(time, links.at ?? 0), 0);
  const pageSize = NEIGHBOURS + 2 * steps.length;
  const before = await ledger.firstPage(inRun(run), { order: 'newest', until: latest, pageSize });
  const after = await ledger.firstPage(inRun(run), { since: latest, pageSize: NEIGHBOURS });
  const isWhole = before.length < pageSize && after.length < NEIGHBOURS;
  const own = isWhole ? [] : await ledger.getAll(steps.map(({ id }) => id));
  return { entries: [...before, ...after, ...own], isCut: after.length === NEIGHBOURS };
}

/** The steps among the entries, each in its latest version, by first id and in the order in which they came. */
export async function storedSteps(
  ledger: Ledger,
  found: readonly Entry[],
  place: InputLocation,
): Promise<Map<Id, StoredStep>> {
  const steps = found.filter((entry) => isStep(entry) && entry.basis === 'imported').sort((a, b) => a.seq - b.seq);
  const versions = await latestVersions(ledger, steps);
  const entries = [
    ...new Map(steps.map((entry) => [firstIdOf(entry), versions.get(firstIdOf(entry)) ?? entry])).values(),
  ];
  const children = await ledger.under(entries.filter(({ kind }) => kind === 'action').map(({ id }) => childOf(id)));
  const outcomes = new Map(children.filter(({ kind }) => kind === 'outcome').map((entry) => [entry.parent, entry]));
  const people = await ledger.getAll([...new Set(entries.flatMap((entry) => personNamedBy(entry) ?? []))]);
  const payloads = await ledger.payloads([...entries, ...outcomes.values(), ...people]);
  const payloadsOf = (entry: Entry): Payloads => payloads.get(entry.seq) ?? {};
  const names = await ledger.spell(entries.flatMap(namesIn));
  for (const person of people) names.set(person.id, String(payloadsOf(person).name ?? ERASED));

  const read = (entry: Entry, id: Id, parent = entry.parent): TraceStep => ({
    id,
    place,
    record: recordOf(entry, names),
    links: { run: entry.run, parent, causes: entry.causes, at: entry.at },
    payloads: payloadsOf(entry),
    sameAs: entry.kind === 'span' ? entry.body.sameAs : undefined,
  });
  return new Map(
    entries.map((entry) => {
      const [id, outcome] = [firstIdOf(entry), outcomes.get(entry.id)];
      const lostName = [...namesIn(entry), personNamedBy(entry) ?? ''].some((name) => names.get(name) === ERASED);
      const stored = {
        step: { ...read(entry, id), ending: outcome && read(outcome, outcome.id, id) },
        entry,
        isOutdated: (sourceIn(payloadsOf(entry))?.reading ?? 1) < READING,
        isErased: lostName || [entry, outcome].some((each) => each && isErased(each, payloadsOf(each))),
      };
      return [id, stored];
    }),
  );
}

const NAME_FIELDS = ['agent', 'tool', 'tools', 'type', 'model', 'promptVersion'];

function namesIn({ actor, body }: Entry): Name[] {
  const inBody = Object.entries(body).flatMap(([field, value]) => (NAME_FIELDS.includes(field) ? value : []));
  return [...(actor?.type === 'agent' ? [actor.id] : []), ...inBody] as Name[];
}

/** The reverse of `draftOf`. */
function recordOf({ kind, actor, body }: Entry, names: ReadonlyMap<string, string>): ImportRecord {
  const spell = (name: unknown): unknown => (Array.isArray(name) ? name.map(spell) : names.get(name as string));
  const { replaces: _, sameAs: __, ...facts } = body as Record<string, unknown>;
  const spelled = Object.entries(facts).map(([field, value]) => [
    field,
    field === 'person' || NAME_FIELDS.includes(field) ? spell(value) : value,
  ]);
  return { kind, key: ['stored'], actor: actor && names.get(actor.id), ...Object.fromEntries(spelled) };
}

import { undeclared } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import type { Draft, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import type { AgentContext } from './access.js';
import { Holdings, holdingsIn } from './holdings.js';

export type Constraint = { readonly id: string; readonly text: string };

/** A version of a run's objectives, or the part of it that one agent was given. */
export interface Brief {
  /** The entry of that version. */
  readonly id: string;
  readonly version: number;
  readonly constraints: readonly Constraint[];
}

const MOST_CONSTRAINTS = 1000;

type Author = Pick<Draft, 'id' | 'parent' | 'actor' | 'grant'> & { readonly run: Id };

/** Makes the next version. `changes` has each new or changed text by id, and `null` for one that no longer holds. */
export async function amendObjectives(
  transaction: Transaction,
  author: Author,
  changes: ReadonlyMap<string, string | null>,
): Promise<Entry<'objectives'>> {
  const { current, byPlace } = await holdingsIn(transaction, author.run);
  const before = new Map((current ? await constraintsOf(transaction, current) : []).map(({ id, text }) => [id, text]));
  const unknown = [...changes].find(([id, text]) => text === null && !before.has(id));
  if (unknown) throw noSuchConstraint(unknown[0], [...before.keys()]);
  const constraints = [...new Map([...before, ...changes])].flatMap(([id, text]) =>
    text === null ? [] : { id, text },
  );
  if (constraints.length > MOST_CONSTRAINTS) {
    throw new CustodyError('limit-exceeded', `A run may have at most ${MOST_CONSTRAINTS} constraints.`);
  }
  const named = (id: string): Name => transaction.name(id, 'reported');
  const changed = [...changes].filter(([id, text]) => before.get(id) !== text).map(([id]) => named(id));
  const holders = [...byPlace.values()].filter(
    (held) => held.place !== author.parent && Holdings.concerns(held, changed),
  );
  return transaction.append({
    ...{ ...author, kind: 'objectives', basis: 'reported', causes: current && [current.id] },
    body: {
      version: (current?.body.version ?? 0) + 1,
      constraints: constraints.map(({ id }) => named(id)),
      changed: current && changed,
      holders: current && holders.map(({ place }) => place),
    },
    payloads: { constraints },
  });
}

/** Records what a delegation or handoff passes on. A stale sender passes on its stale version. */
export async function briefReceiver(
  transaction: Transaction,
  hop: Entry<'delegation' | 'handoff'>,
  carries: readonly string[] | undefined,
): Promise<void> {
  const { run, parent: from, actor, grant } = hop as Required<Entry>;
  const { current, byPlace } = await holdingsIn(transaction, run);
  const held = byPlace.get(from);
  const objectives = held?.objectives ?? current;
  const declared = carries?.map((id) => undeclared(id, transaction.digest));
  const unknown = carries?.find((_, at) => !objectives?.body.constraints.includes(declared?.[at] as Name));
  if (unknown !== undefined) {
    const known = objectives ? await constraintsOf(transaction, objectives) : [];
    throw noSuchConstraint(
      unknown,
      known.map(({ id }) => id),
    );
  }
  if (!objectives || byPlace.has(hop.id)) return;
  const undeclaredTagging = hop.kind === 'handoff' ? 'untagged' : 'inherited';
  transaction.append({
    ...{ kind: 'briefing', basis: 'reported', run, parent: hop.id, actor, grant },
    body: {
      ...{ from, agent: hop.body.agent as Name, objectives: objectives.id },
      constraints: [...new Set(declared ?? held?.constraints ?? objectives.body.constraints)],
      tagging: declared ? 'declared' : undeclaredTagging,
    },
  });
}

/** The agent fetches the current version, or acknowledges the one that it holds. A run with none records nothing. */
export async function recordRefresh(
  transaction: Transaction,
  { links }: AgentContext,
  { id, acknowledge }: { readonly id: Id; readonly acknowledge: boolean },
): Promise<void> {
  const { current, byPlace } = await holdingsIn(transaction, links.run);
  const objectives = acknowledge ? byPlace.get(links.parent)?.objectives : current;
  if (!objectives) return;
  const body = { objectives: objectives.id, acknowledged: acknowledge || undefined };
  transaction.append({ ...links, kind: 'refresh', id, basis: 'reported', body });
}

/** What the agent at this place holds. */
export async function briefAt(view: View, run: Id, place: Id): Promise<Brief | undefined> {
  const held = (await holdingsIn(view, run)).byPlace.get(place);
  if (!held) return undefined;
  const brief = await briefOf(view, held.objectives);
  const isHeld = ({ id }: Constraint): boolean => held.constraints.includes(undeclared(id, view.digest));
  return { ...brief, constraints: brief.constraints.filter(isHeld) };
}

export async function briefOf(view: View, entry: Entry<'objectives'>): Promise<Brief> {
  return { id: entry.id, version: entry.body.version, constraints: await constraintsOf(view, entry) };
}

async function constraintsOf(view: View, entry: Entry<'objectives'>): Promise<readonly Constraint[]> {
  return ((await view.payloadsOf(entry, ['constraints'])).constraints ?? []) as readonly Constraint[];
}

function noSuchConstraint(id: string, known: readonly string[]): CustodyError {
  const advice =
    known.length > 0 ? `Its ids are: ${known.join(', ')}.` : 'Give the run `constraints` when it is opened.';
  return new CustodyError('invalid-input', `The run has no constraint "${id}". ${advice}`);
}

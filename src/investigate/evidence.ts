// The entries that a finding cites, and those of a run that are no steps, for a person to read.
import { shownName } from '../authority/people.js';
import type { Ledger } from '../ledger/ledger.js';
import { briefOf, type Constraint } from '../memory/objectives.js';
import { valueRead } from '../memory/state.js';
import { type Entry, eventTime, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { ERASED } from '../model/names.js';
import { agentAt, type EventEntry, isRefusedWrite, recordOf } from '../steps/events.js';
import { Lineages } from '../steps/lineage.js';
import { spellOut } from '../watch/spelling.js';

/** As much of an entry as it takes to name it and link to it. */
export interface Citation {
  readonly id: Id;
  readonly run?: Id;
  readonly kind: string;
  readonly agent: string | null;
  readonly tool?: string;
  /** The record of shared state. */
  readonly key?: string;
  readonly isRefused?: true;
  readonly time: string;
}

export interface RunEvent extends Citation {
  /** What happened, in whole sentences. */
  readonly summary: string;
  /** By their headings. */
  readonly contents: Readonly<Record<string, Json | undefined>>;
  readonly related: readonly (Citation & { readonly role: string })[];
}

interface Account extends Partial<Pick<RunEvent, 'contents'>> {
  readonly summary: string;
  /** The ids of other entries, by what each is to this one. */
  readonly related?: Readonly<Record<string, Id | undefined>>;
}

export async function cite(ledger: Ledger, entries: readonly Entry[]): Promise<Citation[]> {
  const citations = (await new Lineages(ledger).of(entries)).map((lineage) => {
    const { entry, run } = lineage;
    const record = recordOf(entry);
    return {
      ...{ id: entry.id, run, kind: entry.kind, time: new Date(eventTime(entry)).toISOString() },
      agent: entry.kind === 'violation' ? null : (agentAt(lineage) ?? null),
      tool: entry.kind === 'action' ? entry.body.tool : undefined,
      key: record && `#${record}`,
      isRefused: isRefusedWrite(entry) || undefined,
    };
  });
  return spellOut(ledger, citations);
}

export async function describeEvent(ledger: Ledger, entry: EventEntry): Promise<RunEvent> {
  const [citation] = (await cite(ledger, [entry])) as [Citation];
  const { summary, contents = {}, related: ids = {} } = await accountOf(ledger, entry, citation);
  const others = await cite(ledger, await ledger.getAll(Object.values(ids).filter((id) => id !== undefined)));
  const related = Object.entries(ids).flatMap(([role, id]) =>
    others.filter((other) => other.id === id).map((other) => ({ ...other, role })),
  );
  return { ...citation, summary, contents, related };
}

async function accountOf(ledger: Ledger, entry: EventEntry, { agent, key }: Citation): Promise<Account> {
  const who = agent ?? 'An unknown agent';
  const stored = await ledger.payloadsOf(entry);
  const payload = (name: string): Json | undefined =>
    entry.payloads?.[name] && !(name in stored) ? ERASED : stored[name];
  switch (entry.kind) {
    case 'state-read':
      return {
        summary: `${who} read "${key}" ${entry.body.version === 0 ? 'while it was empty' : `at version ${entry.body.version}`}.`,
        contents: { Value: await valueRead(ledger, entry) },
        related: { 'What made that version': entry.causes?.[0] },
      };
    case 'state-write': {
      const { basedOn, found, version, previous, behind, claim } = entry.body;
      const stale = basedOn === found ? '' : `, when it was at version ${found}`;
      const result = version === undefined ? 'The write was refused.' : `That made version ${version}.`;
      return {
        summary: `${who} wrote "${key}" from version ${basedOn}${stale}. ${result}`,
        contents: { Value: payload('value') },
        related: { [`What made version ${found}`]: previous, 'Behind it': behind, "Another's claim": claim?.id },
      };
    }
    case 'state-found':
      return {
        summary: `${who} found a value of "${key}" in its store that no recorded write gave it. It counts as version ${entry.body.version}.`,
        related: { 'What was expected': entry.body.expected },
      };
    case 'claim':
      return { summary: `${who} claimed "${key}", until ${new Date(entry.body.expires).toISOString()} at most.` };
    case 'objectives': {
      const { version } = entry.body;
      const author = entry.actor?.type === 'person' ? await shownName(ledger, entry.actor.id) : who;
      return {
        summary:
          version === 1 ? "The run's first objectives." : `${author} corrected the objectives to version ${version}.`,
        contents: { Constraints: await constraintsIn(ledger, entry.id) },
        related: { 'The version before': entry.causes?.[0] },
      };
    }
    case 'poll': {
      const { asked, capped, objectives } = entry.body;
      const left = capped.length > 0 ? ` The run's cap left out ${capped.length}.` : '';
      return {
        summary: `${who} asked ${asked.length} of the agents to restate the objectives.${left}`,
        related: { 'The objectives': objectives },
      };
    }
    case 'belief':
      return {
        summary: await spellOut(ledger, `Asked to restate its task, ${who} ${beliefIn(entry)}.`),
        contents: {
          'Its answer': payload('restatement'),
          'What went wrong': payload('failure'),
          'The objectives then': await constraintsIn(ledger, entry.body.objectives),
        },
        related: { 'Where it was working': entry.body.holder, 'The objectives': entry.body.objectives },
      };
    case 'violation':
      return {
        summary: `The step "${payload('step')}" failed its audit.`,
        contents: { 'What the check found': payload('message') },
        related: { 'The attempt': entry.body.delegation, 'What it judged': entry.causes?.[0] },
      };
  }
}

function beliefIn({ body: { comparison } }: Entry<'belief'>): string {
  if (!comparison) return 'gave no answer that could be compared';
  const { contradicts, omits } = comparison;
  const faults = Object.entries({ contradicts, omits }).filter(([, ids]) => ids.length > 0);
  const words = faults.map(([fault, ids]) => `${fault} ${ids.map((id) => `"${id}"`).join(', ')}`);
  return words.join(' and ') || 'agrees with the objectives';
}

async function constraintsIn(ledger: Ledger, objectives: Id): Promise<string | undefined> {
  const entry = await ledger.get(objectives);
  const constraints: readonly Constraint[] = isKind(entry, 'objectives')
    ? (await briefOf(ledger, entry)).constraints
    : [];
  return constraints.map(({ id, text }) => `${id}: ${text}`).join('\n') || undefined;
}

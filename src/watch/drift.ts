import { z } from 'zod';
import { inRun } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { Holdings } from '../memory/holdings.js';
import { type Brief, briefOf } from '../memory/objectives.js';
import type { Entry, Kind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { fileUnder } from '../model/lists.js';
import { agentOf, WORK } from './detector.js';
import { spellOut } from './spelling.js';

const text = z.string();
const number = z.number();

/** The tables of one run, for a person to read. A place is the id of a trigger, delegation or handoff. */
export const driftTables = z.object({
  constraints: z
    .array(z.object({ id: text, text }))
    .readonly()
    .describe('Of the latest version.'),
  wordings: z
    .array(z.object({ id: text, text, versions: z.array(number) }))
    .describe('Each text that a constraint has had, with the versions in which it stood.'),
  hops: z.array(
    z.object({
      id: text,
      from: text.describe('The trigger, delegation or handoff beneath which the giver worked.'),
      giver: text.nullable(),
      agent: text,
      version: number,
      carried: z.array(text).nullable().describe("As the hop's `version` words them."),
      dropped: z.array(text).describe('Those that the giver held, and did not pass on.'),
      survival: number.nullable(),
    }),
  ),
  holders: z.array(
    z.object({
      place: text,
      agent: text,
      version: number,
      acknowledged: number.nullable(),
      refreshed: text,
      stale: z.boolean(),
    }),
  ),
  corrections: z.array(
    z.object({ id: text, version: number, changed: z.array(text), fanOut: number, greatestStalenessMs: number }),
  ),
  reads: z.array(
    z.object({
      id: text,
      key: text,
      agent: text,
      version: number,
      value: number.nullable().describe("Numbers the key's different values in this run, from 1. Null if erased."),
      divergent: z.boolean().describe('Another agent read a different value of this key.'),
    }),
  ),
  polls: z.array(z.object({ poll: text, agent: text, outcome: z.enum(['agrees', 'mismatch', 'unknown', 'capped']) })),
  cost: z.object({ total: number, custody: number.describe('The part that polls and extraction cost.') }),
});

export type Drift = z.infer<typeof driftTables>;

export async function driftOf(ledger: Ledger, run: Id): Promise<Drift> {
  const entries = await ledger.under([inRun(run)]);
  const only = <K extends Kind>(kind: K) => entries.filter((entry) => entry.kind === kind) as Entry<K>[];
  const { holdings, stalenessMs, dropped } = replay(entries);
  const sum = (decisions: Entry<'decision'>[]): number =>
    decisions.reduce((all, { body }) => all + (body.cost ?? 0), 0);
  const tables = await spellOut(ledger, {
    hops: only('briefing').map((entry) => ({
      ...{ id: entry.parent as Id, from: entry.body.from, agent: entry.body.agent },
      giver: holdings.byPlace.get(entry.body.from)?.agent ?? null,
      version: holdings.versions.get(entry.body.objectives)?.body.version ?? 0,
      carried: entry.body.tagging === 'untagged' ? null : entry.body.constraints,
      dropped: dropped.get(entry.id) ?? [],
      survival: holdings.survivalAt(entry),
    })),
    holders: [...holdings.byPlace.values()].map(({ place, agent, objectives, acknowledged = null, since, missed }) => ({
      ...{ place, agent, version: objectives.body.version, acknowledged },
      refreshed: new Date(since.time).toISOString(),
      stale: missed !== undefined,
    })),
    corrections: only('objectives').flatMap(({ id, body: { version, changed, holders = [] } }) =>
      changed ? { id, version, changed, fanOut: holders.length, greatestStalenessMs: stalenessMs.get(id) ?? 0 } : [],
    ),
    reads: await readsTable(ledger, only('state-read')),
    polls: pollsTable(only('poll'), only('belief'), holdings),
    cost: {
      total: sum(only('decision')),
      custody: sum(only('decision').filter(({ actor }) => actor?.type === 'system')),
    },
  });
  const briefs: Brief[] = [];
  for (const version of only('objectives')) briefs.push(await briefOf(ledger, version));
  return { constraints: briefs.at(-1)?.constraints ?? [], wordings: wordingsIn(briefs), ...tables };
}

function wordingsIn(briefs: readonly Brief[]): Drift['wordings'] {
  const byId = new Map<string, Map<string, number[]>>();
  for (const { version, constraints } of briefs) {
    for (const { id, text } of constraints) {
      const texts = byId.get(id) ?? new Map<string, number[]>();
      fileUnder(texts, text, version);
      byId.set(id, texts);
    }
  }
  return [...byId].flatMap(([id, texts]) => [...texts].map(([text, versions]) => ({ id, text, versions })));
}

interface Replayed {
  readonly holdings: Holdings;
  readonly stalenessMs: Map<Id, number>;
  /** By briefing. */
  readonly dropped: Map<Id, string[]>;
}

/** A correction's staleness is the longest after it that an agent which had missed it worked, or came to refresh. */
function replay(entries: readonly Entry[]): Replayed {
  const holdings = new Holdings();
  const stalenessMs = new Map<Id, number>();
  const dropped = new Map<Id, string[]>();
  for (const entry of entries) {
    const held = holdings.byPlace.get(entry.parent as Id);
    if (held?.missed && entry.actor?.type === 'agent' && [...WORK, 'refresh'].includes(entry.kind)) {
      for (const { id, seq, time, body } of holdings.versions.values()) {
        if (seq >= held.missed.seq && Holdings.concerns(held, body.changed ?? []))
          stalenessMs.set(id, entry.time - time);
      }
    }
    holdings.take(entry);
    if (entry.kind === 'briefing') dropped.set(entry.id, holdings.droppedAt(entry));
  }
  return { holdings, stalenessMs, dropped };
}

async function readsTable(ledger: Ledger, reads: readonly Entry<'state-read'>[]): Promise<Drift['reads']> {
  const payloads = await ledger.payloads(reads, ['digest']);
  const byKey = new Map<Id, { values: Map<unknown, number>; agents: Set<string> }>();
  const rows = reads.map((read) => {
    const { key, version } = read.body;
    const seen = byKey.get(key) ?? { values: new Map<unknown, number>(), agents: new Set<string>() };
    byKey.set(key, seen);
    const digest = payloads.get(read.seq)?.digest;
    if (digest && !seen.values.has(digest)) seen.values.set(digest, seen.values.size + 1);
    if (digest) seen.agents.add(agentOf(read));
    return { seen, id: read.id, key: `#${key}`, agent: agentOf(read), version, value: seen.values.get(digest) ?? null };
  });
  return rows.map(({ seen, ...row }) => ({ ...row, divergent: seen.values.size > 1 && seen.agents.size > 1 }));
}

/** An agent that was asked, and has no answer in the ledger, is unknown. */
function pollsTable(polls: Entry<'poll'>[], beliefs: Entry<'belief'>[], { byPlace }: Holdings): Drift['polls'] {
  const comparisons = new Map(beliefs.map(({ parent, body }) => [`${parent} ${body.holder}`, body.comparison]));
  return polls.flatMap(({ id, body: { asked, capped } }) =>
    [...asked, ...capped].map((place, at) => {
      const compared = comparisons.get(`${id} ${place}`);
      const answer = compared && (compared.contradicts.length + compared.omits.length > 0 ? 'mismatch' : 'agrees');
      const outcome = at < asked.length ? (answer ?? 'unknown') : 'capped';
      return { poll: id, agent: byPlace.get(place)?.agent as string, outcome } as const;
    }),
  );
}

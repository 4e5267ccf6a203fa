import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import { isObject, type Json } from '../../model/json.js';
import { agentOf, type BuiltIn, type Suspicion, WORK } from '../detector.js';
import { differenceBetween } from '../difference.js';
import { Recent } from '../recent.js';
import { spellOut } from '../spelling.js';

const PLACES_KEPT = 1000;

/** The version of one record that one agent last read or wrote at one place. */
interface Copy {
  readonly entry: Entry;
  readonly version: number;
  readonly digest: unknown;
  /** The first work that the agent did from it. */
  readonly used?: Entry;
  /** Work that it did from it when the run had already seen a newer, different value. */
  readonly usedLate?: Entry;
}

interface Memory {
  /** By record, and then by place, since one agent may be at work in several at once. */
  readonly copies: Recent<string, Map<string, Copy>>;
  /** By place: the reads and writes that no work has followed yet. */
  readonly unused: Recent<string, Recent<string, number>>;
}

/**
 * One agent worked from a value that had been superseded, and another from the newer one. In an ordinary read, update,
 * read sequence the first agent's work comes before the update, or it reads again first.
 */
export const splitBrain: BuiltIn<Memory> = {
  kind: 'split-brain',
  on: ['state-read', ...WORK],
  payloads: ['digest'],
  wakesOn: ({ kind }) => kind === 'state-read',
  start: () => ({ copies: new Recent(), unused: new Recent() }),
  detect(entry, { memory, payloads }) {
    if (entry.actor?.type !== 'agent') return [];
    const place = entry.parent as string;
    if (entry.kind === 'state-read' || entry.kind === 'state-write') {
      const { key, version } = entry.body;
      const copies = memory.copies.get(key) ?? new Recent<string, Copy>(PLACES_KEPT);
      if (version === undefined) return [];
      forgetSpent(copies, agentOf(entry));
      memory.copies.set(key, copies.set(place, { entry, version, digest: payloads.digest }));
      memory.unused.set(place, (memory.unused.get(place) ?? new Recent()).set(key, version));
      return [];
    }
    const cited = entry.kind === 'decision' ? (entry.body.state ?? []) : [];
    const read = [...cited.map(({ key, version }) => [key, version] as const), ...(memory.unused.get(place) ?? [])];
    memory.unused.delete(place);
    return read.flatMap(([key, version]) => use(entry, key, version, memory.copies.get(key)));
  },
  async confirm(suspicion, ledger) {
    const [older, newer] = await Promise.all(suspicion.evidence.slice(0, 2).map((id) => valueAt(ledger, id)));
    const difference = differenceBetween(older?.value, newer?.value);
    if (!older || !newer || !difference) return suspicion;
    const { field, values } = difference;
    return {
      ...suspicion,
      evidence: [...suspicion.evidence, ...older.copiedFrom, ...newer.copiedFrom],
      message: `${suspicion.message} ${field ? `Its ${field}` : 'It'} went from ${values[0]} to ${values[1]}.`,
      detail: { ...suspicion.detail, field, values },
    };
  },
};

/**
 * The value that was read or written. A wrapped store keeps its own, but the decision behind a write may hold it under
 * the record's name, as LangGraph's do. The finding then cites that decision, so that it is erased with it.
 */
async function valueAt(ledger: Ledger, id: string): Promise<{ value: Json; copiedFrom: string[] } | undefined> {
  const entry = await ledger.get(id);
  const write = entry?.kind === 'state-read' ? (await ledger.getAll(entry.causes ?? []))[0] : entry;
  if (write?.kind !== 'state-write') return undefined;
  const { value } = await ledger.payloadsOf(write, ['value']);
  if (value !== undefined) return { value, copiedFrom: [] };
  const decision = write.body.behind === undefined ? undefined : await ledger.get(write.body.behind);
  const chosen = decision && (await ledger.payloadsOf(decision, ['chosen'])).chosen;
  const key = await spellOut(ledger, `#${write.body.key}`);
  return decision && isObject(chosen) && Object.hasOwn(chosen, key)
    ? { value: chosen[key] as Json, copiedFrom: [decision.id] }
    : undefined;
}

/** Of an agent's earlier copies, only a read that it has yet to work from can still matter. */
function forgetSpent(copies: Map<string, Copy>, agent: string): void {
  for (const [place, { entry, used }] of copies) {
    if (agentOf(entry) === agent && (used || entry.kind !== 'state-read')) copies.delete(place);
  }
}

function use(work: Entry, key: string, version: number, copies: Map<string, Copy> | undefined): Suspicion[] {
  // A decision may cite a read that its agent made at another place.
  const before =
    copies?.get(work.parent as string) ??
    [...(copies?.values() ?? [])].findLast(({ entry }) => agentOf(entry) === agentOf(work));
  if (!copies || before?.version !== version) return [];
  const others = [...copies.values()].filter((other) => other !== before);
  // Having once written a value is no sign that an agent still relies on it.
  const isLate = before.entry.kind === 'state-read' && others.some((other) => supersedes(other, before));
  const own = { ...before, used: before.used ?? work, usedLate: before.usedLate ?? (isLate ? work : undefined) };
  copies.set(before.entry.parent as string, own);
  return others
    .map((other) => (other.version > version ? [own, other] : [other, own]) as [Copy, Copy])
    .filter(([older, newer]) => older.usedLate && newer.used && supersedes(newer, older))
    .map(([older, newer]) => split(key, older, newer));
}

/** Values whose digests were erased cannot be told apart. */
function supersedes(newer: Copy, older: Copy): boolean {
  return newer.version > older.version && !!newer.digest && !!older.digest && newer.digest !== older.digest;
}

function split(key: string, older: Copy, newer: Copy): Suspicion {
  const agents = [agentOf(older.entry), agentOf(newer.entry)];
  return {
    about: [older.entry.id],
    evidence: [older.entry, newer.entry, older.usedLate, newer.used].map((entry) => entry?.id as string),
    agents: [...new Set(agents)],
    grant: older.entry.grant,
    message: `${agents[0]} worked from version ${older.version} of "#${key}", while ${agents[1]} worked from version ${newer.version}.`,
    detail: { key: `#${key}`, versions: [older.version, newer.version] },
  };
}

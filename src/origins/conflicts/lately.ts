// What a run had lately read and said before one of its calls. The stretch has a fixed size, however long the run is.

import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { limits } from '../../model/limits.js';
import { storesReadBy } from '../../steps/events.js';
import { actorOf, ancestorsOf, type Lineage, Lineages } from '../../steps/lineage.js';
import { openingOf } from '../../steps/opening.js';
import { outputsByLastEntry } from '../../steps/outputs.js';
import { withoutReplaced } from '../../steps/versions.js';
import { textOf } from '../fields.js';
import { inOrder } from '../run-so-far.js';
import { withoutOwnWords } from '../search.js';
import { boundedPayloads } from './bounded.js';
import { keptPassages, latestEntries, type Passage } from './kept.js';

export interface Lately {
  /** Oldest first. */
  readonly passages: readonly Passage[];
  /** Nothing that the run had read is left out, erased or unrecorded. */
  readonly isWhole: boolean;
}

interface Place extends Omit<Passage, 'content' | 'chars'> {
  readonly payload: string;
  /** The entry at which the run met it. A stored record may be met more than once. */
  readonly metIn?: Entry;
}

const PAGE = 32;

/** The call need not be in the ledger yet. */
export async function latelyBefore(ledger: Ledger, target: Lineage): Promise<Lately> {
  const { earlier, isAll } = await entriesBefore(ledger, target);
  const places = await placesIn(ledger, earlier, target);
  const ended = new Set(earlier.map(({ entry }) => entry.kind === 'outcome' && entry.parent));
  const isUnanswered = ({ entry }: Lineage): boolean =>
    entry.kind === 'action' && entry.basis === 'imported' && !ended.has(entry.id);
  const { passages, isWhole } = await read(ledger, places);
  const request = await requestOf(ledger, target.run);
  return {
    passages: [...request, ...passages],
    isWhole: isAll && isWhole && !target.gap && !earlier.some(isUnanswered),
  };
}

/** The latest, with the delegations and handoffs that the call lies under. */
async function entriesBefore(ledger: Ledger, target: Lineage): Promise<{ earlier: Lineage[]; isAll: boolean }> {
  const { entry: call, run } = target;
  const isImported = call.basis === 'imported';
  const latest = run ? await latestEntries(ledger, run, call) : [];
  // Another system's log has no say in what Custody recorded at first hand.
  const taken = latest.filter(({ basis }) => isImported || basis !== 'imported');
  const all = await new Lineages(ledger).of(await withoutReplaced(ledger, taken));
  const earlier = new Map(all.filter((other) => inOrder(other, target) < 0).map((other) => [other.entry.id, other]));
  for (let at = target.above, left = PAGE; at && left > 0; at = at.above, left--) {
    if (!earlier.has(at.entry.id)) earlier.set(at.entry.id, at);
  }
  return { earlier: [...earlier.values()].sort(inOrder), isAll: latest.length < limits.conflictEntries };
}

async function placesIn(ledger: Ledger, earlier: readonly Lineage[], target: Lineage): Promise<Place[]> {
  const unfinished = new Set(ancestorsOf(target).map(({ entry }) => entry.id));
  const outputs = outputsByLastEntry(earlier);
  const parents = new Set([...unfinished, ...earlier.map(({ entry }) => entry.parent)]);
  // A model is sent its whole history each time, so each agent's latest prompt is enough.
  const prompted = earlier.filter(({ entry }) => entry.kind === 'decision' && entry.payloads?.prompt);
  const prompts = new Set(new Map(prompted.map((lineage) => [lineage.agent, lineage])).values());
  const readAt = ({ entry }: Lineage): Id[] => storesReadBy(entry).slice(0, PAGE);
  const stored = new Map((await ledger.getAll(earlier.flatMap(readAt))).map((entry) => [entry.id, entry]));

  const placesAt = (lineage: Lineage): Place[] => {
    const { entry, above } = lineage;
    const at = (role: Place['role'], payload: string, holder = entry): Place[] => [
      { role, payload, holder, agent: actorOf(entry, above), metIn: entry },
    ];
    switch (entry.kind) {
      case 'outcome': {
        const call = isKind(above?.entry, 'action') ? above.entry : undefined;
        return entry.body.status === 'ok'
          ? [{ role: 'source', payload: 'result', holder: entry, agent: above?.agent, call }]
          : [];
      }
      case 'recall':
      case 'state-read':
        return readAt(lineage).flatMap((id) =>
          stored.has(id) ? at('source', entry.kind === 'recall' ? 'content' : 'value', stored.get(id)) : [],
        );
      case 'span':
        return parents.has(entry.id) ? [] : at('prompt', 'output');
      case 'decision':
        return [...(prompts.has(lineage) ? at('prompt', 'prompt') : []), ...at('answer', 'chosen')];
      case 'delegation':
        return at('task', 'task');
      case 'handoff':
      case 'reply':
      case 'note':
      case 'fact':
        return at('answer', 'content');
      case 'state-write':
        return at('answer', 'value');
      case 'action':
        return at('arguments', 'arguments');
      default:
        return [];
    }
  };
  return earlier.flatMap((lineage) => [
    ...placesAt(lineage),
    ...(outputs.get(lineage) ?? [])
      .filter(({ entry }) => !unfinished.has(entry.id))
      .map(({ entry, agent }): Place => ({ role: 'answer', payload: 'output', holder: entry, agent })),
  ]);
}

/** Newest first, until the limit is reached. */
async function read(ledger: Ledger, places: readonly Place[]): Promise<Lately> {
  const isUnrecorded = ({ role, holder, payload }: Place): boolean =>
    role === 'source' && !holder.payloads?.[payload] && (holder.basis === 'imported' || holder.kind !== 'outcome');
  const held = places.filter(({ holder, payload }) => holder.payloads?.[payload]).reverse();
  const kept = await keptPassages(ledger);
  const passages: Passage[] = [];
  let left: number = limits.conflictChars;
  for (let start = 0; start < held.length && left >= 0; start += PAGE) {
    const page = held.slice(start, start + PAGE);
    const known = page.map((place) => kept.get(keyOf(place)));
    const unread = page.filter((_, at) => !known[at]);
    const payloads = await boundedPayloads(ledger, unread);
    for (const [at, place] of page.entries()) {
      const passage = known[at] ?? passageAt(place, payloads.get(place.holder.seq)?.[place.payload]);
      left -= passage.chars;
      if (left < 0) break;
      if (passage.content === undefined) continue;
      passages.push(passage);
      if (!known[at]) kept.set(keyOf(place), passage);
    }
  }
  return { passages: passages.reverse(), isWhole: passages.length === held.length && !places.some(isUnrecorded) };
}

function passageAt({ role, holder, agent, call, payload }: Place, recorded: Json | undefined): Passage {
  const content = payload === 'prompt' ? withoutOwnWords(recorded) : recorded;
  return { role, holder, agent, call, content, chars: textOf(content).length };
}

/** An imported entry's agent and call can change, as more of its trace arrives. */
function keyOf({ role, holder, payload, metIn, agent, call }: Place): string {
  return `${holder.seq} ${payload} ${role} ${metIn?.seq} ${agent} ${call?.seq}`;
}

async function requestOf(ledger: Ledger, run: Id | undefined): Promise<Passage[]> {
  const trigger = run === undefined ? undefined : await ledger.get(run);
  if (!isKind(trigger, 'trigger')) return [];
  const opened = trigger.body.implied ? (await openingOf(ledger, trigger)).request : undefined;
  const own = opened ? undefined : await boundedPayloads(ledger, [{ holder: trigger, payload: 'content' }]);
  const content = opened ? opened.content : own?.get(trigger.seq)?.content;
  const text = textOf(content);
  const kept = text.length > limits.conflictChars ? text.slice(0, limits.conflictChars) : content;
  const chars = Math.min(text.length, limits.conflictChars);
  return [{ role: 'source', holder: opened?.in ?? trigger, agent: trigger.body.agent, content: kept, chars }];
}

// All that a run has taken in and written, filed so that a question about one value reads only the contents that hold it.

import type { Contract, Tool, Untrusted } from '../../contract/contract.js';
import { type Content, contentsOf } from '../../ledger/large-content.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { limits } from '../../model/limits.js';
import { declaredAs, type Name } from '../../model/names.js';
import { storesReadBy } from '../../steps/events.js';
import type { Lineage } from '../../steps/lineage.js';
import { callAbove } from '../../steps/material.js';
import { openingOf } from '../../steps/opening.js';
import { untrustedIn } from './channels.js';
import { filtersOf } from './readings.js';
import { Sieve } from './sieve.js';

/** A trigger, a tool's result, a recalled fact, shared state that was read, or the arguments of a write. */
export interface Arrival {
  /** Its place in the order of the run. */
  readonly position: number;
  readonly holder: Entry;
  readonly payload: string;
  readonly untrusted: Untrusted;
  /** The agent that it reached, and under which grant. */
  readonly reader: string;
  /** Of a result: its call, and that call's place. */
  readonly call?: { readonly entry: Entry; readonly position: number };
  /** Other agents wrote it, so a bare value in it is their word, and no item of a listing. */
  readonly isShared?: boolean;
}

const PAGE = 16;
const NEVER = Number.POSITIVE_INFINITY;

export class Intake {
  readonly trusted = new Sieve<Arrival>();
  readonly items = new Sieve<Arrival>();
  readonly passages = new Sieve<Arrival>();
  /** Only those that followed untrusted content. */
  readonly writes = new Sieve<Arrival>();
  request: Arrival | undefined;
  /** The positions of the first untrusted content, the first that is erased, and the first that is past a limit. */
  readonly first = { untrusted: NEVER, erased: NEVER, unread: NEVER };
  count = 0;
  characters = 0;
  #position = -1;
  readonly #ledger: Ledger;
  readonly #contract: Contract;
  /** The calls that set other agents to work, whose results are those agents' words. */
  readonly #delegating = new Set<Id>();

  constructor(ledger: Ledger, contract: Contract) {
    this.#ledger = ledger;
    this.#contract = contract;
  }

  /** Takes the run's next entries, in order. */
  async add(lineages: readonly Lineage[], positionOf: (entry: Entry) => number): Promise<void> {
    const names = await this.#ledger.spell(lineages.flatMap(namesIn));
    const arrivals: Arrival[] = [];
    for (const lineage of lineages) arrivals.push(...(await this.#arrivalsAt(lineage, names, positionOf)));
    for (let start = 0; start < arrivals.length && this.first.unread === NEVER; start += PAGE) {
      const page = arrivals.slice(start, start + PAGE);
      const contents = await this.#contentsOf(page);
      for (const [at, arrival] of page.entries()) await this.#file(arrival, contents[at]);
    }
  }

  /** Read again from the ledger, since no content is kept in memory. */
  async contentOf(arrival: Arrival): Promise<Content> {
    return (await this.#contentsOf([arrival]))[0];
  }

  async #arrivalsAt(
    { entry, above, agent }: Lineage,
    names: ReadonlyMap<Name, string>,
    positionOf: (entry: Entry) => number,
  ): Promise<Arrival[]> {
    const place = { position: positionOf(entry), holder: entry, reader: `${agent} ${entry.grant}` };
    const toolOf = ({ basis, body }: Entry<'action'>): Tool | undefined => {
      const [{ tools }, name] = [this.#contract, names.get(body.tool) ?? ''];
      return tools.get(basis === 'imported' ? declaredAs(tools, name) : name);
    };
    switch (entry.kind) {
      case 'trigger': {
        const { channel } = entry.body;
        return [
          { ...place, payload: 'content', untrusted: untrustedIn(this.#contract, channel && names.get(channel)) },
        ];
      }
      case 'action':
      case 'admission': {
        const action = entry.kind === 'action' ? entry : above?.entry;
        if (!isKind(action, 'action') || toolOf(action)?.effect === 'read') return [];
        const isStopped = action.basis === 'enforced' && action.body.verdict !== 'allowed';
        // A call that was held writes nothing until it is admitted.
        const starts = entry.kind === 'admission' ? isStopped : !isStopped;
        return starts ? [{ ...place, holder: action, payload: 'arguments', untrusted: false }] : [];
      }
      case 'outcome': {
        if (entry.body.status === 'denied') return [];
        const action = above && isKind(above.entry, 'action') ? above.entry : undefined;
        const untrusted = (action && toolOf(action))?.untrusted ?? true;
        const call = action && { entry: action, position: positionOf(action) };
        return [{ ...place, payload: 'result', untrusted, call }];
      }
      case 'recall':
      case 'state-read': {
        const payload = entry.kind === 'recall' ? 'content' : 'value';
        const holders = await this.#ledger.getAll(storesReadBy(entry));
        return holders.map((holder) => ({ ...place, holder, payload, untrusted: true, isShared: true }));
      }
      case 'delegation':
      case 'handoff': {
        const call = callAbove(above);
        if (call) this.#delegating.add(call.id);
        return [];
      }
      default:
        return [];
    }
  }

  async #file(arrival: Arrival, content: Content): Promise<void> {
    const { first } = this;
    const { position, holder, payload, untrusted, call } = arrival;
    // A page is read again after a failure.
    if (position < this.#position) return;
    this.#position = position;
    if (++this.count > limits.originEntries || this.characters > limits.originChars) {
      first.unread = Math.min(first.unread, position);
      return;
    }
    const isWrite = holder.kind === 'action';
    if (isWrite && first.untrusted > position) return;
    if (untrusted) first.untrusted = Math.min(first.untrusted, position);
    const isErased = content === undefined && holder.payloads?.[payload] !== undefined;
    if (isErased && (untrusted || isWrite)) first.erased = Math.min(first.erased, position);

    const isOwnResult = call !== undefined && !this.#delegating.has(call.entry.id);
    const { characters, trusted, items, passages } = await filtersOf(content, arrival, isWrite || isOwnResult);
    this.characters += characters;
    this.items.add(arrival, items);
    this.passages.add(arrival, passages);
    if (holder.kind === 'trigger') this.request ??= arrival;
    else if (isWrite) this.writes.add(arrival, trusted);
    else if (isOwnResult) this.trusted.add(arrival, trusted);
  }

  async #contentsOf(arrivals: readonly Arrival[]): Promise<Content[]> {
    const holders = arrivals.map(({ holder }) => holder);
    const payloads = await contentsOf(this.#ledger, holders, [...new Set(arrivals.map(({ payload }) => payload))]);
    return Promise.all(
      arrivals.map(async ({ holder, payload }) =>
        holder.kind === 'trigger' && holder.body.implied
          ? (await openingOf(this.#ledger, holder)).request?.content
          : payloads.get(holder.seq)?.[payload],
      ),
    );
  }
}

function namesIn({ entry, above }: Lineage): Name[] {
  if (entry.kind === 'trigger') return entry.body.channel ? [entry.body.channel] : [];
  const action = entry.kind === 'outcome' || entry.kind === 'admission' ? above?.entry : entry;
  return isKind(action, 'action') ? [action.body.tool] : [];
}

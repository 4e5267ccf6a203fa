import { childOf } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Name } from '../../model/names.js';
import { type AgentContext, AgentContexts, withShared } from '../../origins/agent-contexts.js';
import { inOrder } from '../../origins/run-so-far.js';
import { withoutOwnWords } from '../../origins/search.js';
import { routeOf } from '../../origins/seen.js';
import { storesReadBy } from '../../steps/events.js';
import { type Lineage, Lineages } from '../../steps/lineage.js';
import { outputsByLastEntry } from '../../steps/outputs.js';
import { spellOut } from '../../watch/spelling.js';
import { TRIGGER } from '../../workflow/wiring.js';
import type { RecordedMessage, RecordedStep } from './recorded-run.js';
import type { TimelineStep } from './timeline.js';

type Stores = ReadonlyMap<Id, Pick<RecordedMessage, 'id' | 'agent' | 'step' | 'run' | 'content'>>;

/** In the order of events. Who saw what is as `why` has it. */
export async function messagesIn(
  ledger: Ledger,
  entries: readonly Entry[],
  timeline: readonly TimelineStep[],
  steps: readonly RecordedStep[],
): Promise<RecordedMessage[]> {
  const lineages = (await new Lineages(ledger).of([...entries, ...(await runlessOutcomes(ledger, entries))])).sort(
    inOrder,
  );
  const written = entries.filter(({ kind }) => kind === 'state-write' || kind === 'fact' || kind === 'note');
  const ids = new Set([...written.map(({ id }) => id), ...entries.flatMap(storesReadBy)]);
  const log = new MessageLog(lineages, timeline, steps, await storesOf(ledger, await ledger.getAll([...ids])));
  const ending = outputsByLastEntry(lineages);
  for (const lineage of lineages) {
    log.add(lineage);
    for (const delegation of ending.get(lineage) ?? []) log.addOutput(delegation);
  }
  return log.messages;
}

/** An imported outcome may know its run only through its call. */
async function runlessOutcomes(ledger: Ledger, entries: readonly Entry[]): Promise<Entry[]> {
  const ended = new Set(entries.map(({ kind, parent }) => kind === 'outcome' && parent));
  const open = entries.filter(({ kind, id }) => kind === 'action' && !ended.has(id));
  return (await ledger.under(open.map(({ id }) => childOf(id)))).filter(({ kind }) => kind === 'outcome');
}

class MessageLog {
  readonly messages: RecordedMessage[] = [];
  readonly #contexts: AgentContexts;
  readonly #numbers = new Map<AgentContext, number>();
  readonly #moments: ReadonlyMap<Id, TimelineStep>;
  readonly #steps: ReadonlyMap<Id, string>;
  readonly #scopes: ReadonlyMap<Id, string>;
  readonly #stores: Stores;
  readonly #stored = new Map<Id, RecordedMessage>();
  readonly #parents: ReadonlySet<Id | undefined>;
  /** A model is sent its whole history each time, so a context's first and last prompts are enough. */
  readonly #prompts: ReadonlySet<Lineage>;

  constructor(
    lineages: readonly Lineage[],
    timeline: readonly TimelineStep[],
    steps: readonly RecordedStep[],
    stores: Stores,
  ) {
    this.#contexts = new AgentContexts(lineages);
    this.#moments = new Map(timeline.map((moment) => [moment.id, moment]));
    this.#steps = new Map(steps.map(({ id, name }) => [id, name]));
    this.#scopes = new Map(steps.filter(({ isDecision }) => !isDecision).map(({ scope, name }) => [scope, name]));
    this.#stores = stores;
    this.#parents = new Set(lineages.map(({ entry }) => entry.parent));
    const prompts = lineages.filter(({ entry }) => entry.kind === 'decision' && entry.payloads?.prompt);
    const lastOf = (all: Lineage[]): Lineage[] => [
      ...new Map(all.map((one) => [this.#contexts.of(one), one])).values(),
    ];
    this.#prompts = new Set([...lastOf(prompts), ...lastOf(prompts.toReversed())]);
  }

  add(lineage: Lineage): void {
    const { entry, above } = lineage;
    const context = this.#contexts.of(lineage);
    for (const id of storesReadBy(entry)) this.#deliverStored(id, context);
    const store = this.#stores.get(entry.id);
    if (store) {
      const message = this.#push({ ...store, role: 'stored' }, context);
      // Reads of run memory are not recorded, so any agent may have seen it.
      if (entry.kind === 'note') message.arrivals.push({ context: 'any', after: this.messages.length });
      this.#stored.set(entry.id, message);
    }
    const moment = this.#moments.get(entry.kind === 'outcome' ? (above?.entry.id ?? '') : entry.id);
    if (moment) this.#addStep(lineage, moment, context);
  }

  addOutput(delegation: Lineage): void {
    const { id, agent, output } = this.#moments.get(delegation.entry.id) as TimelineStep;
    const context = this.#contexts.of(delegation);
    const step = this.#steps.get(id) ?? agent ?? 'unknown';
    this.#push(
      { id, role: 'output', agent, step, content: output, isMissing: output === undefined },
      context,
      context.giver,
    );
  }

  #addStep(lineage: Lineage, moment: TimelineStep, context: AgentContext): void {
    const { kind, basis } = lineage.entry;
    const { id, agent, from = null, tool = 'a tool', erased = [] } = moment;
    const maker = this.#contexts.makerOf(lineage);
    const to = routeOf(lineage, this.#contexts)?.to;
    const holding = (
      payload: 'content' | 'task' | 'result',
    ): Pick<RecordedMessage, 'id' | 'content' | 'isMissing'> => ({
      id,
      content: moment[payload],
      isMissing:
        moment[payload] === undefined && (basis === 'imported' || erased.includes(payload) || moment.isResultErased),
    });
    const named = (author: string | null): string =>
      this.#steps.get(id) ?? this.#scopes.get(moment.scope) ?? author ?? 'unknown';
    switch (kind) {
      case 'trigger':
        this.#push({ ...holding('content'), role: 'trigger', agent, step: TRIGGER }, undefined, context);
        break;
      case 'delegation':
        this.#push(
          { ...holding('task'), role: 'task', agent: from, step: `${this.#scopes.get(id) ?? agent} input` },
          maker,
          to,
        );
        break;
      case 'handoff':
        this.#push({ ...holding('content'), role: 'output', agent: from, step: named(from) }, maker, to);
        break;
      case 'reply':
        this.#push({ ...holding('content'), role: 'output', agent, step: named(agent) }, context, to);
        break;
      case 'action':
        this.#push({ id, role: 'arguments', agent, step: tool, content: moment.arguments }, maker);
        break;
      case 'outcome':
        this.#push({ ...holding('result'), role: 'result', agent, step: tool }, undefined, to);
        break;
      case 'decision':
        if (this.#prompts.has(lineage)) {
          this.#push(
            { id, role: 'prompt', agent, step: 'prompt', content: withoutOwnWords(moment.prompt) },
            undefined,
            maker,
          );
        }
        this.#push({ id, role: 'decision', agent, step: named(agent), content: moment.chosen }, maker);
        break;
      case 'span':
        // A span with others beneath it only repeats what they said, and ends after them.
        if (this.#parents.has(id) || moment.output === undefined) break;
        this.#push({ id, role: 'prompt', agent, step: String(moment.name), content: moment.output }, undefined, maker);
    }
  }

  #deliverStored(id: Id, context: AgentContext): void {
    const store = this.#stores.get(id);
    if (!store) return;
    const message = this.#stored.get(id) ?? this.#push({ ...store, role: 'earlier' }, undefined);
    this.#stored.set(id, message);
    message.arrivals.push({ context: this.#numberOf(context), after: this.messages.length });
  }

  #push(
    written: Omit<RecordedMessage, 'contexts' | 'arrivals'>,
    by: AgentContext | undefined,
    to?: AgentContext,
  ): RecordedMessage {
    const contexts = by ? withShared(by) : [];
    const after = this.messages.length + 1;
    const arrivals = to ? [{ context: this.#numberOf(to), after }] : [];
    const message = { ...written, contexts: [...contexts].map((context) => this.#numberOf(context)), arrivals };
    this.messages.push(message);
    return message;
  }

  #numberOf(context: AgentContext): number {
    if (!this.#numbers.has(context)) this.#numbers.set(context, this.#numbers.size);
    return this.#numbers.get(context) as number;
  }
}

/** A wrapped store's values are not in the ledger. */
async function storesOf(ledger: Ledger, entries: readonly Entry[]): Promise<Stores> {
  const payloads = await ledger.payloads(entries, ['key', 'value', 'content']);
  const agents = await ledger.spell(entries.flatMap(({ actor }) => (actor?.id as Name | undefined) ?? []));
  const labels = await spellOut(ledger, entries.map(labelOf));
  return new Map(
    entries.map(({ id, seq, run, actor }, at) => {
      const { key, value, content = value } = payloads.get(seq) ?? {};
      return [
        id,
        { id, run, content, agent: agents.get(actor?.id as Name) ?? null, step: labels[at] ?? `note "${key}"` },
      ];
    }),
  );
}

function labelOf(entry: Entry): string | null {
  if (isKind(entry, 'fact')) return `fact about "#${entry.body.subject}"`;
  return isKind(entry, 'state-write') ? `record "#${entry.body.key}"` : null;
}

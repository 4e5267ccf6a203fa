import { shownName } from '../authority/people.js';
import { chainOf } from '../authority/standing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import { ERASED } from '../model/names.js';
import { describeAction } from './describe-action.js';
import { type StepEntry, sourceIn } from './index-steps.js';
import { actorOf, type Gap, type Lineage, Lineages } from './lineage.js';
import { answerTo, callAbove, type Detail, gather, type Material, PAYLOADS_SHOWN } from './material.js';
import { openingOf } from './opening.js';
import type { Step } from './step.js';

export const GAP_WORDS: Record<Gap['cause'], string> = {
  'missing-parent': 'an ancestor is not in the ledger',
  'no-parent': 'the source does not say what caused this',
  cycle: 'its parents form a cycle',
  'too-deep': `it lies more than ${limits.chainDepth} entries beneath its trigger`,
};

/** The steps of entries that are already at hand, in the same order. */
export async function describeEntries(
  ledger: Ledger,
  entries: readonly Entry[],
  detail: Detail = 'summary',
): Promise<Step[]> {
  const lineages = new Lineages(ledger);
  return new Describer(ledger, lineages).describe(await lineages.of(entries), detail);
}

/** Turns entries into steps, with their names spelled out and their content attached. */
export class Describer {
  readonly #ledger: Ledger;
  readonly #lineages: Lineages;
  readonly #people = new Map<Id, string>();

  constructor(ledger: Ledger, lineages: Lineages) {
    this.#ledger = ledger;
    this.#lineages = lineages;
  }

  /** `root` is the root span of the chain in question, for a trace that has several. */
  async describe(lineages: readonly Lineage[], detail: Detail, root?: Entry): Promise<Step[]> {
    const material = await gather(this.#ledger, lineages, detail);
    const steps: Step[] = [];
    for (const lineage of lineages) {
      const { entry } = lineage;
      const step = Object.assign(await this.#common(lineage, material, detail), particulars(lineage, material));
      if (entry.kind !== 'trigger') steps.push(step);
      else if (entry.body.implied) steps.push(await this.#opened(step, entry, root));
      else steps.push(detail === 'full' ? { ...step, authority: await this.#authorityOf(entry) } : step);
    }
    return steps;
  }

  async #common(lineage: Lineage, material: Material, detail: Detail): Promise<Step> {
    const entry = lineage.entry as StepEntry;
    const payloads = material.payloadsOf(entry);
    const source = sourceIn(payloads);
    const person = await this.#personOf(lineage);
    const erasedOf = (holder: Entry): string[] =>
      Object.keys(holder.payloads ?? {}).filter(
        (name) => (PAYLOADS_SHOWN[detail]?.includes(name) ?? true) && material.payloadsOf(holder)[name] === undefined,
      );
    const outcomes = material.childrenOf(entry).filter(({ kind }) => kind === 'outcome');
    return {
      id: entry.id,
      sourceId: source?.id ?? null,
      kind: entry.kind,
      run: lineage.run ?? null,
      person,
      agent: material.spell(lineage.agent) ?? null,
      basis: entry.basis,
      time: new Date(eventTime(entry)).toISOString(),
      gaps: gapsOf(lineage.gap && GAP_WORDS[lineage.gap.cause], person),
      conversation: source?.conversation,
      causes: entry.causes,
      grant: entry.grant,
      conflicts: material.childrenOf(entry).filter(({ kind }) => kind === 'conflict').length || undefined,
      disputes: disputesOf(entry, material),
      erased: some([...erasedOf(entry), ...(outcomes.flatMap(erasedOf).includes('result') ? ['result'] : [])]),
    };
  }

  async #authorityOf({ grant }: Entry<'trigger'>): Promise<Step['authority']> {
    const standing = (await chainOf(this.#ledger, grant)).filter(({ run }) => run === undefined);
    const names = await this.#ledger.spell(standing.map(({ body }) => body.agent));
    return some(standing.map(({ id, body }) => ({ grant: id, agent: names.get(body.agent) as string })));
  }

  async #opened(step: Step, trigger: Entry<'trigger'>, knownRoot: Entry | undefined): Promise<Step> {
    const { root, request, firstDelegation } = await openingOf(this.#ledger, trigger, knownRoot);
    if (!root) return { ...step, gaps: gapsOf("the trace's root span is not in the ledger", step.person) };
    const [top, asked] = (await this.#lineages.of([root, firstDelegation ?? request?.in ?? root])) as [
      Lineage,
      Lineage,
    ];
    const agent = top.agent ?? asked.agent;
    const person = await this.#personOf(top);
    return {
      ...step,
      sourceId: sourceIn(await this.#ledger.payloadsOf(root, ['source']))?.id ?? step.sourceId,
      conversation: step.sourceId ?? undefined,
      person,
      agent: agent === undefined ? null : ((await this.#ledger.spell([agent])).get(agent) ?? null),
      time: new Date(eventTime(root)).toISOString(),
      gaps: gapsOf(undefined, person),
      content: request?.content,
      erased: request && request.content === undefined ? ['content', ...(step.erased ?? [])] : step.erased,
      contentFrom: request?.in === root ? undefined : request?.in.id,
    };
  }

  async #personOf(lineage: Lineage): Promise<string | null> {
    const id = await this.#lineages.personOf(lineage);
    if (id === undefined) return null;
    const name = this.#people.get(id) ?? (await shownName(this.#ledger, id));
    this.#people.set(id, name);
    return name;
  }
}

function particulars({ entry, above }: Lineage, material: Material): Partial<Step> {
  const { spell } = material;
  const { content, task, requester, controller, output, ...payloads } = material.payloadsOf(entry);
  switch (entry.kind) {
    case 'trigger':
      return { channel: spell(entry.body.channel), content };
    case 'delegation': {
      const tools = entry.body.tools?.map((tool) => spell(tool) as string);
      const answer = material.payloadsOf(answerTo(entry, material.childrenOf(entry))).content;
      return { ...passing(entry, above, material), task, requester, controller, tools, output: output ?? answer };
    }
    case 'handoff':
      return { ...passing(entry, above, material), content };
    case 'action':
      return describeAction(entry, material);
    case 'refusal': {
      const { request, reason, contract } = entry.body;
      const { message, asked, chosen, reasoning } = payloads;
      return { verdict: 'denied', request, reason, contract, message, asked, content, task, chosen, reasoning };
    }
    case 'decision': {
      const { person: _, replaces: __, type, model, promptVersion, ...numbers } = entry.body;
      const { prompt, chosen, alternatives, reasoning } = payloads;
      const irreproducible = model !== undefined && numbers.temperature !== 0 && numbers.seed === undefined;
      const names = { type: spell(type), model: spell(model), promptVersion: spell(promptVersion) };
      return { ...names, ...numbers, irreproducible, prompt, chosen, alternatives, reasoning };
    }
    default:
      return { name: payloads.name, content, output };
  }
}

function passing(entry: Entry, above: Lineage | undefined, material: Material): Partial<Step> {
  const call = callAbove(above);
  return {
    from: material.spell(actorOf(entry, above)) ?? null,
    via: call && {
      id: call.id,
      sourceId: sourceIn(material.payloadsOf(call))?.id ?? null,
      tool: material.spell(call.body.tool) as string,
    },
  };
}

function disputesOf(entry: Entry, material: Material): Step['disputes'] {
  const all = material.childrenOf(entry).flatMap((child) => {
    if (child.kind !== 'dispute') return [];
    const { field = ERASED, value, reason } = material.payloadsOf(child);
    const [person, time] = [material.signerOf(child) || null, new Date(child.time).toISOString()];
    return { id: child.id, field: field as string, value, reason: reason as string | undefined, person, time };
  });
  return some([...new Map(all.map((dispute) => [dispute.field, dispute])).values()]);
}

function gapsOf(chainGap: string | undefined, person: string | null): string[] | undefined {
  return some([chainGap, person === null ? 'the person is unknown' : undefined].filter((gap) => gap !== undefined));
}

function some<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

import { humanOf, nameOf } from '../authority/people.js';
import type { Ledger } from '../ledger/ledger.js';
import { endingOf, outcomeOf } from '../model/action.js';
import { type Entry, eventTime } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import { type StepEntry, sourceIn } from './index-steps.js';
import { actorOf, type Gap, type Lineage, type Lineages } from './lineage.js';
import { callAbove, type Detail, gather, type Material, SUMMARY_PAYLOADS } from './material.js';
import { openingOf } from './opening.js';
import type { Step } from './step.js';

export const GAP_WORDS: Record<Gap['cause'], string> = {
  'missing-parent': 'an ancestor is not in the ledger',
  'no-parent': 'the source does not say what caused this',
  cycle: 'its parents form a cycle',
  'too-deep': `it lies more than ${limits.chainDepth} entries beneath its trigger`,
};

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
      const step = { ...(await this.#common(lineage, material, detail)), ...particulars(lineage, material) };
      steps.push(entry.kind === 'trigger' && entry.body.implied ? await this.#opened(step, entry, root) : step);
    }
    return steps;
  }

  async #common(lineage: Lineage, material: Material, detail: Detail): Promise<Step> {
    const entry = lineage.entry as StepEntry;
    const payloads = material.payloadsOf(entry);
    const source = sourceIn(payloads);
    const person = await this.#personOf(lineage);
    const asked = Object.keys(entry.payloads ?? {}).filter(
      (name) => detail === 'full' || SUMMARY_PAYLOADS.includes(name),
    );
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
      erased: some(asked.filter((name) => payloads[name] === undefined)),
    };
  }

  async #opened(step: Step, trigger: Entry<'trigger'>, knownRoot: Entry | undefined): Promise<Step> {
    const { root, request } = await openingOf(this.#ledger, trigger, knownRoot);
    if (!root) return { ...step, gaps: gapsOf("the trace's root span is not in the ledger", step.person) };
    const [top, asked] = (await this.#lineages.of([root, request?.in ?? root])) as [Lineage, Lineage];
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
      contentFrom: request?.in === root ? undefined : request?.in.id,
    };
  }

  async #personOf(lineage: Lineage): Promise<string | null> {
    const id = await this.#lineages.personOf(lineage);
    if (id === undefined) return null;
    const name = this.#people.get(id) ?? (await nameOf(this.#ledger, (await humanOf(this.#ledger, id)).id));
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
      return { ...passing(entry, above, material), task, requester, controller, tools, output };
    }
    case 'handoff':
      return { ...passing(entry, above, material), content };
    case 'action': {
      const children = material.childrenOf(entry);
      const { result } = material.payloadsOf(endingOf(entry, children));
      return {
        tool: spell(entry.body.tool),
        arguments: payloads.arguments ?? null,
        outcome: outcomeOf(entry, children),
        result,
      };
    }
    case 'decision': {
      const { person: _, type, model, promptVersion, ...numbers } = entry.body;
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

function gapsOf(chainGap: string | undefined, person: string | null): string[] | undefined {
  return some([chainGap, person === null ? 'the person is unknown' : undefined].filter((gap) => gap !== undefined));
}

function some<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

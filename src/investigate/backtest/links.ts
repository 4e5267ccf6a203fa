import { LRUCache } from 'lru-cache';
import { memberOf } from '../../authority/enrolment.js';
import { type GrantRequest, narrow } from '../../authority/narrowing.js';
import { chainOf, type GrantChain } from '../../authority/standing.js';
import type { Contract } from '../../contract/contract.js';
import { successorsOf } from '../../gate/budgets.js';
import type { View } from '../../ledger/view.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { declaredAs } from '../../model/names.js';
import type { Denial } from '../../model/reasons.js';
import type { History } from '../../steps/contract-history.js';
import { isPassing } from '../../steps/index-steps.js';
import type { Lineage } from '../../steps/lineage.js';

/** One agent's authority, as the contract under test would have granted it. */
export interface Link {
  /** The grant or, where there was none, the step at which the agent enters the chain. */
  readonly entry: Entry;
  readonly above?: Link;
  /** As the record names it. */
  readonly agent: string;
  /** The contract's entry that it is judged by. It differs for an agent that the contract cannot name. */
  readonly judgedAs: string;
  /** Empty where the record names nobody. */
  readonly person: Id;
  readonly chain: GrantChain;
  /** The tools that were asked for by name. Without any one of them, it would have been refused. */
  readonly asked?: readonly string[];
  /** Why it would have been refused, or the first one above it that would. */
  readonly denial?: Denial;
}

/** OpenClaw names a sub-agent by a session key that is new for each spawn. */
const SUBAGENT = /^agent:([^:]+):(?:subagent|acp):/;

/** The agent in a sub-agent's session key. Undefined for any other name. */
export function agentOfSession(name: string): string | undefined {
  return SUBAGENT.exec(name)?.[1];
}

/** Makes each grant again under another contract. It keeps no state that depends on the order of the questions. */
export class Links {
  readonly #view: View;
  readonly #history: History;
  readonly #contract: Contract;
  readonly #ofGrant = new LRUCache<Id, Link>({ max: 10_000 });
  readonly #ofLineage = new WeakMap<Lineage, Link | undefined>();

  constructor(view: View, history: History, contract: Contract) {
    this.#view = view;
    this.#history = history;
    this.#contract = contract;
  }

  async ofGrant(id: Id): Promise<Link> {
    let link = this.#ofGrant.get(id);
    if (link) return link;
    const recorded = await chainOf(this.#view, id);
    for (const [at, grant] of recorded.entries()) {
      link = this.#ofGrant.get(grant.id) ?? (await this.#regrant(grant, recorded.slice(0, at), link));
      this.#ofGrant.set(grant.id, link);
    }
    return link as Link;
  }

  /** For a step that had no grant: each agent on the way down from its trigger gets one. */
  async ofLineage(lineage: Lineage, person: Id): Promise<Link | undefined> {
    const unseen: Lineage[] = [];
    let at: Lineage | undefined = lineage;
    for (; at && !this.#ofLineage.has(at); at = at.above) unseen.push(at);
    let link = at && this.#ofLineage.get(at);
    for (const step of unseen.reverse()) {
      link = await this.#follow(step, link, person);
      this.#ofLineage.set(step, link);
    }
    return link;
  }

  /** A grant records the tools that it got. Only if they were fewer than it could have had were they asked for. */
  async #regrant(grant: Entry<'grant'>, recorded: GrantChain, above: Link | undefined): Promise<Link> {
    const { person, tools, dataClasses, budgets = [] } = grant.body;
    const agent = await this.#history.spell(grant.body.agent);
    const then = await this.#history.contractAt(grant);
    const widest = then && narrow(then, { chain: recorded.map(({ body }) => body), roles: [] }, { agent }, 0).terms;
    // Where two fall on one budget, the lower comes last, and so stands.
    const allowances = budgets
      .flatMap(({ budget, max }) => successorsOf(budget, then, this.#contract).map(({ name }) => [name, max] as const))
      .sort(([, a], [, b]) => b - a);
    const classes = [...this.#contract.tools.values()].flatMap((tool) => tool.dataClasses);
    const link = await this.#grant(grant, above, person, agent, {
      agent,
      tools: widest?.tools.every((tool) => tools.includes(tool)) ? undefined : tools,
      // A class that no tool has any longer keeps the grant from nothing.
      dataClasses: dataClasses?.filter((name) => classes.includes(name)),
      budgets: Object.fromEntries(allowances),
    });
    // A new contract narrows a standing grant, where it would refuse a delegation that asks for too much.
    if (grant.run !== undefined) return link;
    return { ...link, asked: undefined, denial: link.denial?.reason === 'not-narrowing' ? undefined : link.denial };
  }

  async #follow({ entry, agent: name }: Lineage, above: Link | undefined, person: Id): Promise<Link | undefined> {
    if (name === undefined) return above;
    const agent = await this.#history.spell(name);
    const isImported = entry.basis === 'imported';
    if (agent === above?.agent && (isImported || !isPassing(entry))) return above;
    // In another system's log, work that comes back to an agent is done on that agent's own authority.
    for (let link = above; link && isImported && entry.kind !== 'delegation'; link = link.above) {
      if (link.agent === agent) return link;
    }
    // An imported list of tools says what a model was offered, and is no request to the gate.
    const asked = entry.kind === 'delegation' && !isImported ? entry.body.tools : undefined;
    const tools = asked && (await Promise.all(asked.map((tool) => this.#history.spell(tool))));
    return this.#grant(entry, above, person, agent, { agent: this.#standIn(agent, above), tools });
  }

  /** A sub-agent runs as the agent in its session key, which is the one that spawned it unless another was chosen. */
  #standIn(agent: string, above: Link | undefined): string {
    const { agents } = this.#contract;
    const runsAs = agentOfSession(agent);
    if (runsAs === undefined || agents.has(agent)) return declaredAs(agents, agent);
    return agents.has(runsAs) ? runsAs : (above?.judgedAs ?? runsAs);
  }

  async #grant(entry: Entry, above: Link | undefined, person: Id, agent: string, request: GrantRequest): Promise<Link> {
    const link = { entry, above, agent, judgedAs: request.agent, person, asked: request.tools };
    if (above?.denial) return { ...link, chain: above.chain, denial: above.denial };
    const { roles } = await memberOf(this.#view, person);
    const chain = above?.chain ?? [];
    const { terms, denial } = narrow(this.#contract, { chain: chain.map(({ body }) => body), roles }, request, 0);
    const grant = { ...entry, kind: 'grant', body: { ...terms, person, token: '' } } as Entry<'grant'>;
    return { ...link, chain: [...chain, grant], denial };
  }
}

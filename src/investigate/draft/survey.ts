// Reads the record once, for the authority that it used. It follows authority as a backtest does, so the two agree.

import { setImmediate as breathe } from 'node:timers/promises';
import { compileContract } from '../../contract/compile.js';
import type { Contract } from '../../contract/contract.js';
import { READ } from '../../contract/contract.js';
import { actionsOf } from '../../gate/waiting.js';
import { ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Action, outcomeOf } from '../../model/action.js';
import { type Entry, eventTime } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { History } from '../../steps/contract-history.js';
import { isPassing } from '../../steps/index-steps.js';
import { type Lineage, Lineages, runOrTopOf } from '../../steps/lineage.js';
import { inPages, scanAll } from '../../steps/order.js';
import { withoutReplaced } from '../../steps/versions.js';
import { agentOfSession, type Link, Links } from '../backtest/links.js';
import { Simulation } from '../backtest/simulation.js';
import { Names } from './names.js';
import { ToolUse } from './tool-use.js';

export class AgentUse {
  /** Its own calls, by tool. */
  readonly calls = new Map<string, number>();
  /** Those tools, and all that it passed on: a delegate holds no more than the agent above it. */
  readonly holds = new Set<string>();
  readonly delegatesTo = new Set<string>();
}

/** Each of these shows that its agent took part, even one that called no tool. */
const KINDS = ['trigger', 'delegation', 'handoff', 'decision', 'action'] as const;
const PAGE = 200;

export class Survey {
  readonly agents = new Map<string, AgentUse>();
  readonly tools = new Map<string, ToolUse>();
  readonly runs = new Set<Id>();
  /** The times of the first step and the last. */
  period: { readonly from: number; readonly to: number } | undefined;
  deepest = 0;
  /** Calls that give no authority: those that were refused at the time, and those under a name that is left out. */
  readonly passedOver = { refused: 0, unnameable: 0 };
  /** The calls that name no agent, which are put down to `standIn`. */
  agentless = 0;
  readonly standIn: string;
  readonly names: Names;

  readonly #ledger: Ledger;
  readonly #history: History;
  readonly #links: Links;
  readonly #agentOfLink = new WeakMap<Link, string | undefined>();

  constructor(ledger: Ledger, inForce: Contract | undefined, standIn: string) {
    this.standIn = standIn;
    this.#ledger = ledger;
    this.names = new Names(ledger, inForce);
    this.#history = new History(ledger);
    this.#links = new Links(new Simulation(ledger), this.#history, compileContract({ yaml: 'agents:\ntools:' }));
  }

  async read(): Promise<void> {
    const ledger = this.#ledger;
    const lineages = new Lineages(ledger);
    for await (const page of inPages(ledger, scanAll(ledger, KINDS.map(ofKind), {}), { pageSize: PAGE })) {
      lineages.trim();
      const entries = await withoutReplaced(ledger, page);
      const proposals = entries.filter((entry) => entry.kind === 'action');
      const actions = new Map((await actionsOf(ledger, proposals)).map((action) => [action.proposal.id, action]));
      const payloads = await ledger.payloads(proposals, ['arguments']);
      for (const lineage of await lineages.of(entries)) {
        const { entry } = lineage;
        const action = actions.get(entry.id);
        this.runs.add(runOrTopOf(lineage));
        this.period = { from: this.period?.from ?? eventTime(entry), to: eventTime(entry) };
        if (action) await this.#noteCall(lineage, action, payloads.get(entry.seq)?.arguments);
        else await this.#noteAgents(await this.#linkOf(lineage));
      }
      // SQLite answers without leaving the event loop's turn, and a server has a gate to keep.
      await breathe();
    }
  }

  /** The name under which the draft declares a recorded call's tool, if it does. */
  async toolOf(called: string, basis: Entry['basis']): Promise<string | undefined> {
    const name = await this.names.declarable(called);
    // The program that recorded a call at first hand will give the gate the same spelling.
    return basis === 'imported' || name === called ? name : undefined;
  }

  async #noteCall(lineage: Lineage, action: Action, args: Json | undefined): Promise<void> {
    const { proposal } = action;
    const called = await this.#history.spell(proposal.body.tool);
    if (proposal.basis === 'reported' && called === READ) return;
    const outcome = outcomeOf(action, this.#ledger.now);
    if (outcome === 'denied') return void this.passedOver.refused++;
    const link = await this.#linkOf(lineage);
    const agent = link ? await this.#noteAgents(link) : this.standIn;
    const tool = await this.toolOf(called, proposal.basis);
    if (agent === undefined || tool === undefined) return void this.passedOver.unnameable++;

    const own = this.#useOf(agent);
    own.calls.set(tool, (own.calls.get(tool) ?? 0) + 1);
    own.holds.add(tool);
    this.#give(link, tool).add({
      id: proposal.id,
      run: runOrTopOf(lineage),
      time: eventTime(proposal),
      hasFailed: outcome === 'error',
      arguments: args,
    });
    if (!link) this.agentless++;
  }

  #linkOf(lineage: Lineage): Promise<Link | undefined> {
    const { entry } = lineage;
    const grant = (isPassing(entry) ? entry.body.grant : undefined) ?? entry.grant;
    return grant === undefined ? this.#links.ofLineage(lineage, '') : this.#links.ofGrant(grant);
  }

  /** Notes each agent down to this one, and gives its name. It has none if it, or one above it, is left out. */
  async #noteAgents(link: Link | undefined): Promise<string | undefined> {
    const unseen: Link[] = [];
    let at = link;
    for (; at && !this.#agentOfLink.has(at); at = at.above) unseen.push(at);
    let above = at && this.#agentOfLink.get(at);
    for (const next of unseen.reverse()) {
      const isCutOff: boolean = next.above !== undefined && above === undefined;
      const name = isCutOff ? undefined : await this.names.declarable(agentOfSession(next.agent) ?? next.agent);
      this.#agentOfLink.set(next, name);
      if (name !== undefined) await this.#noteLink(next, name, above);
      above = name;
    }
    return above;
  }

  async #noteLink(link: Link, agent: string, above: string | undefined): Promise<void> {
    if (above !== undefined) this.#useOf(above).delegatesTo.add(agent);
    this.#useOf(agent);
    let depth = 0;
    for (let at = link.above; at; at = at.above) depth++;
    this.deepest = Math.max(this.deepest, depth);
    for (const asked of link.asked ?? []) {
      const tool = await this.toolOf(asked, link.entry.basis);
      if (tool !== undefined) this.#give(link, tool);
    }
  }

  #give(link: Link | undefined, tool: string): ToolUse {
    for (let at = link; at; at = at.above) this.#useOf(this.#agentOfLink.get(at) as string).holds.add(tool);
    if (!this.tools.has(tool)) this.tools.set(tool, new ToolUse());
    return this.tools.get(tool) as ToolUse;
  }

  #useOf(agent: string): AgentUse {
    if (!this.agents.has(agent)) this.agents.set(agent, new AgentUse());
    return this.agents.get(agent) as AgentUse;
  }
}

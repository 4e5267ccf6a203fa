// A coding agent starts a new process for each hook, so nothing is remembered between events but the ledger. Entries
// are found again by keyed hashes of the host's ids, and no token but the one in CUSTODY_TOKEN ever leaves Custody.
import { contextOf } from '../authority/context.js';
import { pass } from '../authority/delegating.js';
import { contractInForce } from '../authority/in-force.js';
import { classBeyond, toolsOf } from '../authority/narrowing.js';
import { type Denied, repeatRefusal } from '../authority/refusals.js';
import { orderAgainst } from '../authority/restrictions.js';
import { endOf } from '../authority/run-end.js';
import { openRun } from '../authority/runs.js';
import { chainOf, type GrantChain } from '../authority/standing.js';
import type { Caller } from '../authority/tokens.js';
import type { Contract } from '../contract/contract.js';
import { objectIn } from '../ingest/fields.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry } from '../ledger/view.js';
import { type Entry, isKind, type Payloads } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Json, JsonObject } from '../model/json.js';
import { replyIdOf } from '../model/source.js';
import { withSourceId } from '../steps/index-steps.js';
import { recordPlain } from './reporting.js';

/** Where in its host an event happened. */
export interface HostIds {
  readonly host: string;
  readonly session: string;
  /** The host's id for the prompt that is being answered. */
  readonly turn?: string;
  readonly subagent?: {
    readonly id: string;
    readonly type: string;
    /** The sub-agent that started it, or the session if the agent at the top did. Absent if the host does not say. */
    readonly parent?: string;
    /** The call that started it. */
    readonly call?: string;
    /** The name that this call gave it, where the host does not say which call it was. */
    readonly name?: string;
    /** `turn` is the one that it works for, and not merely the session's latest. */
    readonly ownsTurn?: boolean;
  };
}

/** The run and the grant under which an agent of the session acts. */
export interface SessionAgent {
  readonly run: Id;
  readonly grant: Entry<'grant'>;
}

/** The name of each call by which a sub-agent may have started another. */
const NESTING = 'nesting';

/** One session of a coding agent, as one standing grant has recorded it. */
export class HookSession {
  readonly #transaction: Transaction;
  readonly #caller: Caller;
  readonly #grant: Entry<'grant'>;
  readonly #ids: HostIds;

  constructor(transaction: Transaction, caller: Caller, ids: HostIds) {
    this.#transaction = transaction;
    this.#caller = caller;
    this.#grant = caller.grant as Entry<'grant'>;
    this.#ids = ids;
  }

  idOf(...parts: string[]): Id {
    return this.#transaction.digest('hook', this.#grant.id, this.#ids.host, this.#ids.session, ...parts);
  }

  /** `starts` is set for a call that may start a sub-agent. */
  sourceOfCall(callId: string, starts?: { readonly name?: string }): JsonObject {
    const { session, subagent } = this.#ids;
    const names = [['call', callId]];
    if (starts && subagent) names.push([NESTING]);
    if (starts?.name) names.push(['starts', subagent?.id ?? session, starts.name]);
    return this.#sourceOf(callId, ...names);
  }

  async latestCall(callId: string): Promise<Entry<'action'> | undefined> {
    return (await this.#named('call', callId)).findLast((entry) => isKind(entry, 'action'));
  }

  /** Whoever holds the token holds every grant that the session made from it. */
  async callerOf({ run, grant }: Pick<Entry, 'run' | 'grant'>): Promise<Caller> {
    return { ...this.#caller, run, grant: (await this.#transaction.get(grant as Id)) as Entry<'grant'> };
  }

  /** It opens a run or a delegation if the host never told of one. */
  agent(): Promise<SessionAgent | Denied> {
    const { subagent } = this.#ids;
    if (!subagent) return this.#topAgent();
    return subagent.ownsTurn ? this.start() : this.#subagent();
  }

  /** `reportOf` is the call whose background task has ended, if that is what the prompt says. */
  async prompt(content: Json | undefined, reportOf?: { readonly call?: string }): Promise<SessionAgent | Denied> {
    const { turn = this.#transaction.newId(), subagent } = this.#ids;
    const id = this.idOf('turn', turn);
    const isFirst = !(await this.#transaction.get(id));
    if (subagent && !(await this.#delegationTo(subagent.id))) return this.#subagent(content);
    if (!subagent && !reportOf && isFirst && this.#caller.run === undefined) return this.#open(id, turn, { content });

    // No person asked for a report, so it must not pass for a request. Later calls find their run by this entry.
    const call = reportOf?.call === undefined ? undefined : await this.latestCall(reportOf.call);
    const isOpen = call && !(await endOf(this.#transaction, call.run as Id));
    const acting = isOpen && !subagent ? { run: call.run as Id, grant: this.#grant } : await this.agent();
    if ('status' in acting) return acting;
    const { links } = await contextOf(this.#transaction, this.#as(acting), acting);
    const payloads = { name: reportOf ? 'notification' : 'message', content };
    this.#transaction.append({
      ...links,
      id: isFirst ? id : undefined,
      kind: 'span',
      basis: 'reported',
      body: {},
      payloads,
    });
    return acting;
  }

  /** A sub-agent that starts again during a later request works for that one, with no more tools than it had. */
  async start(): Promise<SessionAgent | Denied> {
    const earlier = await this.#delegationTo(this.#ids.subagent?.id);
    if (!isKind(earlier, 'delegation')) return this.#subagent();
    const [transaction, top] = [this.#transaction, await this.#topAgent()];
    const chain = await chainOf(transaction, earlier.body.grant);
    const orders = await Promise.all(chain.map(({ id, seq }) => orderAgainst(transaction, { type: 'grant', id }, seq)));
    if ('status' in top || top.run === earlier.run || orders.some(Boolean)) return this.#subagent();
    const contract = (await contractInForce(transaction))?.contract;
    return this.#delegate(top, { tools: contract?.mode === 'enforce' ? usableTools(contract, chain) : undefined });
  }

  async reply(content: Json | undefined): Promise<SessionAgent | Denied> {
    const acting = await this.agent();
    if ('status' in acting || content === undefined) return acting;
    const answered = this.#ids.subagent?.id ?? this.#ids.turn;
    const payloads = { content, source: answered === undefined ? undefined : this.#sourceOf(replyIdOf(answered)) };
    const report = { id: this.#transaction.newId(), run: acting.run, facts: {}, payloads };
    await recordPlain(this.#transaction, this.#as(acting), 'reply', report);
    return acting;
  }

  /** Runs last as long as their session: a background task, or another hook, can set a turn going after its reply. */
  async end(): Promise<void> {
    for (const { id: run } of await this.#runs()) {
      if (await endOf(this.#transaction, run)) continue;
      const report = { id: this.#transaction.newId(), run, facts: { status: 'ok' as const }, payloads: {} };
      await recordPlain(this.#transaction, this.#caller, 'run-end', report);
    }
  }

  async #topAgent(): Promise<SessionAgent | Denied> {
    const [transaction, grant, { turn }] = [this.#transaction, this.#grant, this.#ids];
    if (this.#caller.run !== undefined) return { run: this.#caller.run, grant };
    const opening = turn === undefined ? undefined : await transaction.get(this.idOf('turn', turn));
    if (isKind(opening, 'refusal')) return repeatRefusal(transaction, opening);
    if (opening) return { run: opening.run as Id, grant };
    const latest = (await this.#runs()).at(-1);
    if (latest && !(await endOf(transaction, latest.id))) return { run: latest.id, grant };
    const named = turn ?? transaction.newId();
    return this.#open(this.idOf('turn', named), named, {});
  }

  async #open(id: Id, turn: string, payloads: Payloads): Promise<SessionAgent | Denied> {
    const request = { id, channel: 'cli', payloads: { ...payloads, source: this.#sourceOf(turn, ['runs']) } };
    const opened = await openRun(this.#transaction, this.#caller, request);
    return opened.status === 'denied' ? opened : { run: id, grant: this.#grant };
  }

  async #subagent(task?: Json): Promise<SessionAgent | Denied> {
    const { id, parent } = this.#ids.subagent ?? {};
    const known = await this.#delegationTo(id);
    if (known) return this.#delegateOf(known);
    const spawn = await this.#spawn();
    if (spawn) {
      const { arguments: given } = await this.#transaction.payloadsOf(spawn, ['arguments']);
      const from = { run: spawn.run as Id, grant: (await this.callerOf(spawn)).grant as Entry<'grant'> };
      const { prompt, message } = objectIn(given);
      return this.#delegate(from, { causes: [spawn.id], task: task ?? prompt ?? message });
    }
    const above = await this.#delegationTo(parent);
    // Taking it for a child of the agent at the top could give it more than its real parent holds.
    if (!above && parent !== this.#ids.session && (await this.#named(NESTING)).length > 0) {
      const message = 'The host did not say which agent started this sub-agent. Let it save its transcripts.';
      throw new CustodyError('invalid-input', message);
    }
    const from = above ? await this.#delegateOf(above) : await this.#topAgent();
    return 'status' in from ? from : this.#delegate(from, { task });
  }

  /** The call that started the sub-agent, if it is certain which. */
  async #spawn(): Promise<Entry | undefined> {
    const { parent, call, name } = this.#ids.subagent ?? {};
    if (call !== undefined) return this.latestCall(call);
    const calls = parent && name ? await this.#named('starts', parent, name) : [];
    const [only, other] = calls.filter((entry) => isKind(entry, 'action') && entry.body.verdict !== 'denied');
    return other ? undefined : only;
  }

  async #delegate(
    from: SessionAgent,
    asked: { tools?: string[]; causes?: Id[]; task?: Json },
  ): Promise<SessionAgent | Denied> {
    const { id: agentId, type: agent } = this.#ids.subagent as NonNullable<HostIds['subagent']>;
    const id = (await this.#delegationTo(agentId)) ? this.#transaction.newId() : this.idOf('agent', agentId);
    const payloads = { task: asked.task, source: this.#sourceOf(agentId, ['agent', agentId]) };
    const to = { agent, tools: asked.tools };
    const passing = {
      kind: 'delegation',
      id,
      run: from.run,
      to,
      causes: asked.causes,
      continues: true,
      payloads,
    } as const;
    await pass(this.#transaction, this.#as(from), passing);
    return this.#delegateOf((await this.#transaction.get(id)) as Entry<'delegation' | 'refusal'>);
  }

  async #delegationTo(agentId: string | undefined): Promise<Entry<'delegation' | 'refusal'> | undefined> {
    if (agentId === undefined) return undefined;
    const named = await this.#named('agent', agentId);
    return named.findLast((entry) => isKind(entry, 'delegation') || isKind(entry, 'refusal'));
  }

  async #delegateOf(entry: Entry<'delegation' | 'refusal'>): Promise<SessionAgent | Denied> {
    if (entry.kind === 'refusal') return repeatRefusal(this.#transaction, entry);
    return { run: entry.run as Id, grant: (await this.#transaction.get(entry.body.grant as Id)) as Entry<'grant'> };
  }

  async #runs(): Promise<Entry[]> {
    return (await this.#named('runs')).filter(({ kind }) => kind === 'trigger');
  }

  /** Another agent could give its own step the same name, so only those beneath this grant count. */
  async #named(...name: string[]): Promise<Entry[]> {
    const transaction = this.#transaction;
    const own: Entry[] = [];
    for (const entry of await transaction.fold(withSourceId(this.idOf(...name), transaction.digest), everyEntry)) {
      const chain = entry.grant === this.#grant.id ? [this.#grant] : await chainOf(transaction, entry.grant);
      if (chain.some(({ id }) => id === this.#grant.id)) own.push(entry);
    }
    return own;
  }

  /** The payload by which an import knows the step again, and by which `#named` finds it under each of `names`. */
  #sourceOf(id: string, ...names: string[][]): JsonObject {
    const { host: format, session: conversation } = this.#ids;
    return { format, id, conversation, isHosted: true, aliases: names.map((name) => this.idOf(...name)) };
  }

  #as(acting: SessionAgent): Caller {
    return { ...this.#caller, ...acting };
  }
}

/** The tools that the last grant of a chain holds, and whose data no agent in the chain is kept from. */
function usableTools(contract: Contract, grants: GrantChain): string[] {
  const chain = grants.map(({ body }) => body);
  // The person's roles are checked at each call.
  const agentsOnly = { ...contract, roles: undefined };
  return toolsOf(contract, chain).filter(
    (tool) => !classBeyond(agentsOnly, { chain, roles: [] }, contract.tools.get(tool)?.dataClasses ?? []),
  );
}

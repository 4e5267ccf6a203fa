import { memberOf } from '../../authority/enrolment.js';
import { shownName } from '../../authority/people.js';
import { chainOf } from '../../authority/standing.js';
import type { Contract, Tool } from '../../contract/contract.js';
import { READ } from '../../contract/contract.js';
import type { Spender } from '../../gate/budgets.js';
import { refuseMalformedAuditor } from '../../gate/check-mistakes.js';
import { type Audit, type Auditor, audit, hasSayIn, SCORE } from '../../gate/checks.js';
import { checkPolicies, decide } from '../../gate/decide.js';
import { guardCall } from '../../gate/destinations.js';
import { type Facts, gatherFacts, hasValueConflict } from '../../gate/facts.js';
import { type Need, needOf } from '../../gate/needs.js';
import { REPEAT } from '../../gate/repeats.js';
import type { Verdict } from '../../gate/risk.js';
import { actionsOf } from '../../gate/waiting.js';
import { undeclared } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Action, outcomeOf } from '../../model/action.js';
import type { Entry } from '../../model/entry.js';
import type { Json } from '../../model/json.js';
import { contractSpelling, declaredAs, ERASED } from '../../model/names.js';
import type { DenialReason, Reason } from '../../model/reasons.js';
import { History } from '../../steps/contract-history.js';
import { Lineages } from '../../steps/lineage.js';
import { type Link, Links } from './links.js';
import { Simulation } from './simulation.js';

/** What a contract would have made of one recorded action. */
export type Retrial = { readonly proposal: Entry<'action'> } & (
  | {
      readonly verdict: Verdict;
      /** The acting agent's authority, from which each delegation above it can be reached. */
      readonly link?: Link;
      /** What the verdict takes for granted, in words. */
      readonly assumptions: readonly string[];
    }
  | { readonly untestable: string }
);

interface Case {
  readonly action: Action;
  readonly link: Link;
  readonly spender: Spender;
  readonly tool: string;
  readonly arguments: Json;
}

/** No contract has a say in these. */
const STANDING: readonly (Reason | undefined)[] = [
  'no-context',
  'unknown-kind',
  'stopped',
  'revoked',
  'suspended',
  'person-disabled',
  'grant-expired',
  'run-ended',
];

/** Judges recorded actions by another contract, as if it had been enforced. They must come in order of time. */
export class Trial {
  readonly #ledger: Ledger;
  readonly #contract: Contract;
  readonly #auditor: Auditor;
  readonly #simulation: Simulation;
  readonly #history: History;
  readonly #links: Links;
  readonly #lineages: Lineages;

  constructor(ledger: Ledger, contract: Contract, auditor: Auditor = {}) {
    this.#ledger = ledger;
    this.#contract = contract;
    refuseMalformedAuditor(auditor);
    this.#auditor = auditor;
    this.#simulation = new Simulation(ledger);
    this.#history = new History(ledger);
    this.#links = new Links(this.#simulation, this.#history, contract);
    this.#lineages = new Lineages(ledger);
  }

  async judge(proposals: readonly Entry<'action'>[]): Promise<Retrial[]> {
    this.#lineages.trim();
    await this.#lineages.of(proposals.filter(({ grant }) => grant === undefined));
    const payloads = await this.#ledger.payloads(proposals, ['arguments']);
    const retrials: Retrial[] = [];
    for (const action of await actionsOf(this.#ledger, proposals)) {
      await this.#simulation.advanceTo(action.proposal);
      retrials.push(await this.#judgeOne(action, payloads.get(action.proposal.seq)?.arguments));
    }
    return retrials;
  }

  /** The authority under which an action, or any other step, would have been taken. */
  async linkOf(entry: Entry): Promise<Link | undefined> {
    if (entry.grant !== undefined) return this.#links.ofGrant(entry.grant);
    const [lineage] = await this.#lineages.of([entry]);
    return lineage && this.#links.ofLineage(lineage, (await this.#lineages.personOf(lineage)) ?? '');
  }

  async #judgeOne(action: Action, args: Json | undefined): Promise<Retrial> {
    const { proposal } = action;
    const { reason } = proposal.body;
    if (STANDING.includes(reason)) {
      const message = await this.#messageOf(proposal);
      return { proposal, verdict: { verdict: 'denied', reason: reason as DenialReason, message }, assumptions: [] };
    }
    const called = await this.#history.spell(proposal.body.tool);
    const tool = proposal.basis === 'imported' ? declaredAs(this.#contract.tools, called) : called;
    if (proposal.basis === 'reported' && tool === READ) {
      return { proposal, untestable: 'a contract has no say in reading a resource' };
    }
    const link = await this.linkOf(proposal);
    if (args === undefined && proposal.payloads?.arguments)
      return { proposal, untestable: 'its arguments were erased' };
    if (!link) return { proposal, untestable: 'its agent is unknown' };
    if ([tool, ...link.chain.map(({ body }) => body.agent)].includes(ERASED)) {
      return { proposal, untestable: 'the name of its tool or of an agent was erased' };
    }

    const assumptions: string[] = [];
    if (![link.agent, contractSpelling(link.agent)].includes(link.judgedAs))
      assumptions.push(`An agent that the contract cannot name was judged by the entry for "${link.judgedAs}".`);
    if (args === undefined) assumptions.push('The source recorded no arguments, so the call was judged with none.');
    const run = proposal.run ?? (await this.#lineages.of([proposal]))[0]?.run ?? proposal.id;
    const spender = { run, chain: link.chain };
    const verdict = await this.#verdictOn({ action, link, spender, tool, arguments: args ?? null }, assumptions);
    const lacksArguments = args === undefined && ['invalid-arguments', 'policy-error'].includes(verdict.reason);
    if (lacksArguments) return { proposal, untestable: 'the contract reads arguments that its source did not record' };
    return { proposal, verdict, link, assumptions };
  }

  async #verdictOn(tried: Case, assumptions: string[]): Promise<Verdict> {
    const { action, link } = tried;
    if (link.denial) return { verdict: 'denied', ...link.denial };
    const [simulation, contract] = [this.#simulation, this.#contract];
    const call = { tool: tried.tool, arguments: tried.arguments, audit: await this.#auditOf(tried, assumptions) };
    const facts = await gatherFacts(simulation, contract, call, {
      person: link.person,
      chain: link.chain,
      // An action that the first step denied at the time never gets here, and any other passes it again.
      standing: { now: simulation.now, chain: [] },
      balancesOf: (costs) => simulation.balancesOf(tried.spender, costs),
      isDuplicate: (key) => simulation.isDuplicate(key),
      isRepeat: () => this.#wasRepeat(action.proposal),
      guard: () => guardCall(this.#ledger, contract, action.proposal, tried),
      hasValueConflict: () => hasValueConflict(this.#ledger, action.proposal, call),
    });
    let { verdict } = decide(contract, facts);
    if (verdict.reason === 'no-approver' && action.proposal.body.reason !== 'no-approver') {
      ({ verdict } = decide(contract, { ...facts, signers: undefined }));
      if (verdict.verdict === 'held')
        assumptions.push(tooFewApprovers(verdict.needs ?? [needOf(contract.tools.get(tried.tool) as Tool)]));
    }
    if (verdict.verdict !== 'denied') this.#carryOn(tried, verdict, facts);
    return verdict;
  }

  /** Where the verdict is the same, a wait ends as it did. One that is newly held is taken to be approved at once. */
  #carryOn({ action, spender }: Case, { verdict }: Verdict, { costs, businessKey }: Facts): void {
    const { proposal, admission, ending } = action;
    const { expires } = proposal.body;
    const hasWaited = verdict === proposal.body.verdict && expires !== undefined;
    const at = hasWaited ? admission : proposal;
    if (at) this.#simulation.admit({ at, spender, costs });
    const wasDenied = hasWaited && outcomeOf(action, this.#ledger.now) === 'denied';
    const heldUntil = ending?.body.noEffect ? ending.time : Number.POSITIVE_INFINITY;
    const until = wasDenied ? Math.min(ending?.time ?? expires, expires) : heldUntil;
    if (businessKey !== undefined) this.#simulation.claimKey(businessKey, until);
  }

  /** The user's code if it has a say, and otherwise what the checks said at the time. */
  async #auditOf(tried: Case, assumptions: string[]): Promise<Audit> {
    const { action, link, tool } = tried;
    const { proposal, confirmation } = action;
    const score = await this.#raisedRisk(tried);
    const isFailed = proposal.body.reason === 'check-failed';
    const recorded: Audit = {
      score,
      passed: confirmation?.body.checks ?? [],
      failure: isFailed ? { reason: 'check-failed', message: await this.#messageOf(proposal) } : undefined,
    };
    if (!hasSayIn(this.#auditor, tool)) {
      const named = this.#contract.tools.get(tool)?.checks.filter((check) => check !== SCORE) ?? [];
      const unrun = named.filter((check) => !recorded.passed.includes(undeclared(check, this.#ledger.digest)));
      if (unrun.length > 0 && !isFailed)
        assumptions.push(
          `Checks of "${tool}" that did not run at the time were taken to pass. Give --module to run them.`,
        );
      return { ...recorded, passed: [...recorded.passed, ...named] };
    }
    const [lineage] = await this.#lineages.of([proposal]);
    const person = link.person && (await shownName(this.#simulation, link.person));
    const call = { id: proposal.id, run: lineage?.run ?? '', person, agent: link.judgedAs, tool };
    const fresh = await audit(this.#auditor, { ...call, arguments: tried.arguments });
    return { ...fresh, score: Math.max(fresh.score ?? 0, score) };
  }

  /** A recorded risk above its contract's own came from a score or the agent's confidence, which are not recorded. */
  async #raisedRisk(tried: Case): Promise<number> {
    const { proposal } = tried.action;
    const { risk = 0 } = proposal.body;
    const then = risk > 0 ? await this.#history.contractAt(proposal) : undefined;
    if (!then || risk <= (then.tools.get(tried.tool)?.risk ?? 0)) return 0;
    const chain = (await chainOf(this.#ledger, proposal.grant)).map(({ body }) => body);
    const { roles } = await memberOf(this.#simulation, tried.link.person);
    const guarding = await guardCall(this.#ledger, then, proposal, tried);
    const valueConflict =
      then.policies.reads(tried.tool, 'valueConflict') &&
      (await hasValueConflict(this.#ledger, proposal, { tool: tried.tool, arguments: tried.arguments }));
    const permit = checkPolicies(then, { ...tried, chain, roles, guarding, valueConflict });
    return 'reason' in permit || risk > (permit.risk ?? 0) ? risk : 0;
  }

  /** What was in doubt at the time may have been settled since, so the gate's own word stands. */
  async #wasRepeat(proposal: Entry<'action'>): Promise<boolean> {
    const { reason } = proposal.body;
    return (reason === 'duplicate' || reason === 'no-approver') && (await this.#messageOf(proposal)).includes(REPEAT);
  }

  async #messageOf(proposal: Entry): Promise<string> {
    return String((await this.#ledger.payloadsOf(proposal, ['message'])).message ?? ERASED);
  }
}

function tooFewApprovers(needs: readonly Need[]): string {
  const roles = needs.map((need) => need.roles.join(' or ')).join(', and ');
  return `Too few people are enrolled with the role ${roles}. Until then, a call that they must approve is denied.`;
}

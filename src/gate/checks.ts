import { contextOf, type RunContext, type Whereabouts } from '../authority/context.js';
import { shownName } from '../authority/people.js';
import type { Caller } from '../authority/tokens.js';
import type { Tool } from '../contract/contract.js';
import { redact } from '../ledger/redact.js';
import type { View } from '../ledger/view.js';
import { messageOf } from '../model/errors.js';
import type { Json } from '../model/json.js';
import { limits } from '../model/limits.js';
import type { Denial } from '../model/reasons.js';
import { withTimeout } from '../model/timeout.js';
import type { SlowFacts } from './slow-facts.js';

/** A proposed call, as the user's own code sees it. The agent and person come from the token. */
export interface ProposedCall {
  readonly id: string;
  readonly run: string;
  readonly person: string;
  readonly agent: string;
  readonly tool: string;
  readonly arguments: Json;
}

/** Passes by returning `true`. Anything else denies the call, and a text says why. */
export type Check = (call: ProposedCall) => boolean | string | Promise<boolean | string>;

/** The user's checks. They run where the gate runs, never in an agent that only connects. */
export interface Auditor {
  /** By tool, and then by the name under which a confirmation lists the check. */
  readonly checks?: Readonly<Record<string, Readonly<Record<string, Check>>>>;
  /** A risk from 0 to 1. It can only raise the risk that the contract gives. */
  readonly score?: (call: ProposedCall) => number | Promise<number>;
}

/** The name by which a tool's `checks` in the contract rely on the scoring function. */
export const SCORE = 'score';

/** What the user's own code made of a call, before the lock was taken. */
export interface Audit {
  /** From the scoring function. */
  readonly score?: number;
  /** The checks that ran and passed. */
  readonly passed: readonly string[];
  readonly failure?: Denial;
}

function checksFor({ checks = {} }: Auditor, tool: string): [string, Check][] {
  return Object.hasOwn(checks, tool) ? Object.entries(checks[tool] ?? {}) : [];
}

export function hasSayIn(auditor: Auditor, tool: string): boolean {
  return auditor.score !== undefined || checksFor(auditor, tool).length > 0;
}

/** Runs the user's code on a call, so it must not be called under the lock. An agent without a grant is not audited. */
export async function auditProposal(
  view: View,
  auditor: Auditor,
  caller: Caller,
  call: Whereabouts & Pick<ProposedCall, 'id' | 'tool' | 'arguments'>,
): Promise<Audit | undefined> {
  const { links, person } = await contextOf(view, caller, call);
  if (!links.grant) return undefined;
  const proposer = { run: links.run, person: await shownName(view, person), agent: links.actor.id };
  return audit(auditor, { id: call.id, ...proposer, tool: call.tool, arguments: call.arguments });
}

/** Checks are code, so only the contract can tell a gate that it was started without one. */
export function missingCheck(
  { name, checks }: Pick<Tool, 'name' | 'checks'>,
  audit: Audit | undefined,
): Denial | undefined {
  const hasRun = (check: string): boolean =>
    audit?.passed.includes(check) || (check === SCORE && audit?.score !== undefined);
  const missing = checks.find((check) => !hasRun(check));
  if (missing === undefined) return undefined;
  const message =
    `The contract relies on the check "${missing}" for "${name}", and this gate does not have it. ` +
    'Give the gate that check in its `auditor` option.';
  return { reason: 'check-failed', message };
}

/** A call may have waited for a day, so its tool's checks must pass again before it is admitted. */
export async function recheck(
  slow: SlowFacts,
  auditor: Auditor,
  { links, person, inForce }: RunContext,
  { id, tool, arguments: args }: Pick<ProposedCall, 'id' | 'tool' | 'arguments'>,
): Promise<Denial | undefined> {
  const checks = inForce?.contract.tools.get(tool)?.checks.filter((check) => check !== SCORE) ?? [];
  if (checks.length === 0 && checksFor(auditor, tool).length === 0) return undefined;
  const audited = slow.get(`checks of ${id} under ${inForce?.entry.id}`, async (ledger) => {
    const proposer = { run: links.run, person: await shownName(ledger, person), agent: links.actor.id };
    return audit({ checks: auditor.checks }, { id, ...proposer, tool, arguments: args });
  });
  return audited.failure ?? missingCheck({ name: tool, checks }, audited);
}

/** Code that throws, hangs or answers nonsense has not passed the call. */
export async function audit(auditor: Auditor, call: ProposedCall): Promise<Audit> {
  const passed: string[] = [];
  // The message is recorded and told to the agent, and the user's code may have quoted a credential in it.
  const failed = async (message: string): Promise<Audit> => ({
    passed,
    failure: { reason: 'check-failed', message: String(await redact(message.toWellFormed())) },
  });
  let running = 'The scoring function';
  try {
    const score = auditor.score && (await inTime(auditor.score, call));
    if (auditor.score && !(typeof score === 'number' && score >= 0 && score <= 1)) {
      return failed(`${running} gave ${score}, which is no risk from 0 to 1.`);
    }
    for (const [name, check] of checksFor(auditor, call.tool)) {
      running = `The check "${name}"`;
      const answer = await inTime(check, call);
      if (answer !== true) return failed(`${running} failed${typeof answer === 'string' ? `: ${answer}` : '.'}`);
      passed.push(name);
    }
    return { score, passed };
  } catch (error) {
    return failed(`${running} could not be run: ${messageOf(error)}`);
  }
}

/** Each gets a copy, so that none can change the arguments that the next one, or the tool, will see. */
function inTime<T>(code: (call: ProposedCall) => T | Promise<T>, call: ProposedCall): Promise<T> {
  return withTimeout(limits.checkMs, `it gave no answer in ${limits.checkMs / 1000} seconds.`, () =>
    code(structuredClone(call)),
  );
}

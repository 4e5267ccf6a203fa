import type { DetailedError, Response } from '@cedar-policy/cedar-wasm/nodejs';
import { messageOf } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import type { Fact } from './context.js';
import { asText, cedarContext, STAND_IN_TYPE, type Usage, usageOf } from './context.js';
import { authorize, type PolicySet, policySetOf } from './engine.js';
import { type PathSettings, refuseOtherCase, withFolders, withNormalPaths } from './paths.js';
import { indexByTool, type Rule, wordsOf } from './rule.js';

export type PolicyRequest = {
  readonly agent: string;
  readonly tool: string;
  readonly arguments: Json;
  /** Which of the arguments are paths. */
  readonly files?: PathSettings;
  /** Must hold every fact that `reads` asks for. */
  readonly context: { readonly [Name in Fact]?: Json };
};

/** A policy's `@approvers` and `@signatures`. It has one or both. */
export type Demand = { readonly rule: string; readonly approvers?: readonly string[]; readonly signatures?: number };

/** What the policies said of a call that they permit. */
export type Permit = {
  readonly risk?: number;
  readonly rule?: string;
  /** Of the matching policies, in the file's order. With any, the call waits for people. */
  readonly demands?: readonly Demand[];
  /** Their `@reason`s. */
  readonly explanations?: readonly string[];
};

export type PolicyResult =
  | ({ readonly allowed: true } & Permit)
  | {
      readonly allowed: false;
      readonly cause: 'forbidden' | 'not-permitted' | 'error';
      readonly rule?: string;
      readonly suspend: boolean;
      /** May quote an argument, so it belongs in a payload and never in an entry's body. */
      readonly message: string;
    };

export type Policies = {
  /** Never throws: whatever goes wrong is a denial. */
  evaluate(request: PolicyRequest): PolicyResult;
  /** Whether any policy that can match the tool reads the fact. */
  reads(tool: string, fact: Fact): boolean;
  /** Whether any `permit` can match the tool. With none, its every call is denied. */
  canPermit(tool: string): boolean;
  /** Of every policy that can match the tool. */
  demandsOn(tool: string): readonly Demand[];
  /** Each policy's words, without comments or layout. Absent where the contract has no policy file. */
  readonly wording?: readonly (readonly string[])[];
};

export const allowEverything: Policies = {
  evaluate: () => ({ allowed: true }),
  reads: () => false,
  canPermit: () => true,
  demandsOn: () => [],
};

/** The rules that can match one tool. Cedar knows each by its position in `rules`. */
type Slice = {
  readonly rules: readonly Rule[];
  readonly set: PolicySet;
  readonly usage: Usage;
  readonly demands: readonly Demand[];
};

export function policiesOf(rules: readonly Rule[], tools: ReadonlySet<string>): Policies {
  const rulesFor = indexByTool(rules);
  const slices = new Map<string | undefined, Slice>();
  const sliceFor = (tool: string): Slice => {
    // Undeclared tools share one slice, so that made-up names cannot grow the map.
    const key = tools.has(tool) ? tool : undefined;
    let slice = slices.get(key);
    if (slice === undefined) {
      slice = sliceOf(rulesFor(key));
      slices.set(key, slice);
    }
    return slice;
  };
  return {
    evaluate(request) {
      try {
        return evaluate(sliceFor(request.tool), request);
      } catch (error) {
        const message = `The policies could not be evaluated: ${messageOf(error).replace(/\.$/, '')}.`;
        return { allowed: false, cause: 'error', suspend: false, message };
      }
    },
    reads(tool, fact) {
      const { usage } = sliceFor(tool);
      return usage.whole || usage.members.has(fact);
    },
    canPermit: (tool) => sliceFor(tool).rules.some(({ effect }) => effect === 'permit'),
    demandsOn: (tool) => sliceFor(tool).demands,
    wording: rules.map(wordsOf),
  };
}

function sliceOf(rules: readonly Rule[]): Slice {
  return {
    rules,
    set: policySetOf(rules.map((rule, position) => [String(position), rule.text])),
    usage: usageOf(rules.flatMap((rule) => rule.uses)),
    demands: rules.flatMap(demandOf),
  };
}

function evaluate({ rules, set, usage }: Slice, request: PolicyRequest): PolicyResult {
  const { arguments: given, files } = request;
  const versions = files?.paths.length ? withFolders(withNormalPaths(given, files), files, rules) : [given];
  const responses = versions.map((args) =>
    authorize(set, {
      principal: { type: 'Agent', id: asText(request.agent) },
      action: { type: 'Action', id: asText(request.tool) },
      resource: { type: 'Tool', id: request.tool },
      context: cedarContext({ arguments: args, ...request.context }, usage),
    }),
  );
  const result = resultOf(strictest(responses), rules);
  if (files && result.allowed) for (const args of versions) refuseOtherCase(args, files, rules);
  return result;
}

/** One answer for all the paths of a call: any denial or error stands, and every policy that decided has its say. */
function strictest(responses: readonly Response[]): Response {
  if (responses.length === 1) return responses[0] as Response;
  const denials = responses.filter(({ decision }) => decision === 'deny');
  const reason = (denials.length > 0 ? denials : responses).flatMap(({ diagnostics }) => diagnostics.reason);
  const errors = responses.flatMap(({ diagnostics }) => diagnostics.errors);
  return { decision: denials.length > 0 ? 'deny' : 'allow', diagnostics: { reason: [...new Set(reason)], errors } };
}

function resultOf({ decision, diagnostics }: Response, rules: readonly Rule[]): PolicyResult {
  const ruleAt = (id: string | number): Rule => rules[Number(id)] as Rule;
  // Cedar reports in no fixed order, and the same request must always name the same rule.
  const deciding = diagnostics.reason.toSorted((a, b) => Number(a) - Number(b)).map(ruleAt);
  const [failed] = diagnostics.errors.toSorted((a, b) => Number(a.policyId) - Number(b.policyId));

  if (decision === 'deny' && deciding[0]) {
    const suspending = deciding.find((rule) => rule.annotations.has('onViolation'));
    const { name: rule, annotations } = suspending ?? deciding[0];
    const message = annotations.get('reason') ?? `Policy "${rule}" forbids this call.`;
    return { allowed: false, cause: 'forbidden', rule, suspend: suspending !== undefined, message };
  }
  // Cedar skips a policy that fails, so its decision cannot be trusted.
  if (failed) {
    const rule = ruleAt(failed.policyId).name;
    const message = `Policy "${rule}" could not be evaluated: ${explain(failed.error)}`;
    return { allowed: false, cause: 'error', rule, suspend: false, message };
  }
  if (decision === 'deny') {
    const message = 'No policy permits this call. If it should be allowed, add a permit that matches it.';
    return { allowed: false, cause: 'not-permitted', suspend: false, message };
  }
  const riskiest = deciding.reduce((best, rule) => (riskOf(rule) > riskOf(best) ? rule : best));
  const risk = riskOf(riskiest);
  const demands = deciding.flatMap(demandOf);
  const explanations = [...new Set(deciding.flatMap(({ annotations }) => annotations.get('reason') ?? []))];
  return {
    allowed: true,
    rule: riskiest.name,
    ...(risk >= 0 && { risk }),
    ...(demands.length > 0 && { demands }),
    ...(explanations.length > 0 && { explanations }),
  };
}

function demandOf({ name, annotations }: Rule): Demand[] {
  const [roles, count] = [annotations.get('approvers'), annotations.get('signatures')];
  if (roles === undefined && count === undefined) return [];
  const approvers = roles?.split(',').map((role) => role.trim());
  return [{ rule: name, approvers, signatures: count === undefined ? undefined : Number(count) }];
}

function riskOf(rule: Rule): number {
  return Number(rule.annotations.get('risk') ?? -1);
}

function explain({ message }: DetailedError): string {
  if (message.includes(`got ${STAND_IN_TYPE}`)) {
    return (
      'an argument is a number that it cannot use exactly. Compare the argument directly with a whole number, or ' +
      'write every comparison of it as amount.greaterThan(decimal("12.50")), which takes up to four decimal places.'
    );
  }
  return message.includes('does not have the attribute')
    ? `${message}. Send that argument, or have the policy test for it first with "has". A null counts as absent.`
    : `${message}. Correct the arguments or the policy.`;
}

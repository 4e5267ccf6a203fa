import { z } from 'zod';
import { RESPONSES } from '../model/findings.js';
import { isObject } from '../model/json.js';
import * as field from './fields.js';

// The keys of `custody.yaml`. A key that names something declared elsewhere in the file also has a line in
// `references.ts`. A key that needs no conversion reaches the compiled contract by being listed here.

const names = field.list(field.name);

/** One path, or a list of them. */
const argumentPaths = (least: 0 | 1): z.ZodType<readonly string[]> =>
  z.preprocess((paths) => (typeof paths === 'string' ? [paths] : paths), field.list(field.argumentPath, least));

/** Argument paths, each of which names its own part, or a mapping from a part's name to its path. Order means nothing. */
const businessKey = z.unknown().transform((given, context) => {
  const read = (
    isObject(given) && Object.keys(given).length > 0 ? field.named(field.argumentPath) : argumentPaths(1)
  ).safeParse(given);
  for (const { path, message } of read.error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
  const parts = read.data instanceof Map ? [...read.data] : (read.data ?? []).map((path) => [path, path] as const);
  return parts.map(([name, path]) => ({ name, path })).sort((a, b) => (a.name < b.name ? -1 : 1));
});

const agent = field.section({
  tools: names,
  /** Absent: any declared agent. */
  delegatesTo: names.optional(),
  /** Absent: no narrowing. */
  dataClasses: names.optional(),
  /** Absent: the contract's own `models`. */
  models: names.optional(),
});

const tool = field.section({
  effect: field.oneOf('read', 'write'),
  blastRadius: field.oneOf('internal', 'external', 'irreversible').default('internal'),
  risk: field.risk.optional(),
  approvers: names.optional(),
  signatures: field.wholeNumber(1).default(1),
  /** The user's checks that must pass. A gate that lacks one denies the call. */
  checks: names.default([]),
  executor: field.oneOf('caller', 'committer').default('caller'),
  idempotent: field.flag.default(false),
  timeout: field.duration.prefault('5m'),
  dataClasses: names.default([]),
  /** Absent: duplicates are not looked for. */
  businessKey: businessKey.optional(),
  /** What an outsider may have written of its results. Absent: nothing, except of a resource read. */
  untrusted: field.flagOrFields.optional(),
  /** The paths of the arguments that say where its effect goes. */
  destinations: argumentPaths(0).default([]),
  /** The arguments that name files or folders, which policies see normalised. */
  paths: argumentPaths(0).default([]),
  /** Where the tool looks for a relative path. Absent: one is denied. */
  relativeTo: field.folder.optional(),
  arguments: field.list(field.argumentPath).optional(),
  /** More use than this is a finding. Unlike a budget, it denies nothing. */
  rate: field
    .section({ calls: field.wholeNumber(0), per: field.duration })
    .transform(({ calls, per }) => ({ calls, perMs: per }))
    .optional(),
});

const budget = field
  .section({
    tools: field.list(field.name, 1),
    calls: field.wholeNumber(0).optional(),
    sum: field.argumentPath.optional(),
    max: field.amount.optional(),
    per: field.duration,
    by: field.argumentPath.optional(),
    scope: field.oneOf('tenant', 'person', 'agent', 'run').default('tenant'),
  })
  .refine(
    ({ calls, sum, max }) => [sum, max].every((key) => (key === undefined) !== (calls === undefined)),
    'must either count calls or sum an argument. Give "calls" alone, or both "sum" and "max".',
  );

const thresholds = field
  .section({ confirm: field.risk.default(0.2), approve: field.risk.default(0.7) })
  .superRefine(({ confirm, approve }, context) => {
    if (confirm <= approve) return;
    context.addIssue(`has confirm (${confirm}) above approve (${approve}). Lower confirm or raise approve.`);
  });

const approvals = field
  .section({
    approvers: names.default([]),
    escalateAfter: field.duration.prefault('1h'),
    escalateTo: names.default([]),
    expireAfter: field.duration.prefault('24h'),
    allowOwn: field.flag.default(false),
  })
  .refine(
    ({ escalateTo, escalateAfter, expireAfter }) => escalateTo.length === 0 || escalateAfter < expireAfter,
    'would expire a proposal before escalating it. Make escalateAfter shorter than expireAfter.',
  );

export const contractSchema = field.section({
  mode: field.oneOf('enforce', 'observe').default('enforce'),
  agents: field.named(agent),
  tools: field.named(tool),
  /** What an outsider may have written of a trigger. A channel that is left out is judged by its name. */
  channels: field.named(field.section({ untrusted: field.flagOrFields })).prefault({}),
  /** Absent: people's entitlements are not checked. */
  roles: field.named(field.section({ dataClasses: names.default([]) })).optional(),
  decisions: field.named(field.section({ owner: field.name, escalateTo: field.name.optional() })).prefault({}),
  thresholds: thresholds.prefault({}),
  budgets: field.named(budget).prefault({}),
  delegation: field.section({ maxDepth: field.wholeNumber(0).default(8) }).prefault({}),
  runs: field
    .section({ stayOpen: field.duration.prefault('24h') })
    .transform(({ stayOpen }) => ({ stayOpenMs: stayOpen }))
    .prefault({}),
  approvals: approvals.prefault({}),
  /** The agents whose plans confirm the calls that they list, though no person has signed them. */
  planners: names.default([]),
  onViolation: field.oneOf('suspend-grant', 'suspend-agent').default('suspend-grant'),
  /** Absent: a change needs no second signer. */
  changes: field.section({ approvers: field.list(field.name, 1) }).optional(),
  /** The classes that only state and facts have, beside those of the tools. */
  dataClasses: names.default([]),
  /** Absent: any model may decide. */
  models: names.optional(),
  /** The kinds of finding that the user's own detectors raise. */
  detectors: names.default([]),
  /** A kind that is left out only notifies. */
  findings: field.named(field.oneOf(...RESPONSES)).prefault({}),
  policies: field.fileName.optional(),
});

export type Settings = z.output<typeof contractSchema>;
export type AgentSettings = z.output<typeof agent>;
export type ToolSettings = z.output<typeof tool>;
export type BudgetSettings = z.output<typeof budget>;

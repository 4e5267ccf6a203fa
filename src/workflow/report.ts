import { z } from 'zod';
import { statement } from '../authority/statement.js';
import { workflowKinds } from '../model/kinds/workflow.js';
import { type Infer, id, json, jsonObject, list, texts, time } from '../model/shapes.js';

const wiring = z.union([z.string(), z.record(z.string(), z.union([z.string(), z.object({ value: json })]))]);

const plannedStep = z
  .object({
    id: z.string(),
    worker: z.string(),
    agent: z.string(),
    version: z.string(),
    input: wiring,
    after: texts,
    tools: texts,
    timeoutMs: z.number(),
    retries: z.int(),
    retryDelayMs: z.number(),
    outputSchema: jsonObject.optional(),
  })
  .meta({ id: 'PlannedStep', description: 'With every default applied, and its worker as it was when planned.' });

const storedPlan = z.object({ steps: list(plannedStep), output: z.string() }).meta({ id: 'StoredPlan' });

export const heldPlan = z
  .object({
    id,
    run: id,
    workflow: z.string(),
    version: z.int(),
    person: z.string(),
    agent: z.string(),
    time,
    expires: time,
    plan: storedPlan,
    roles: texts.describe('A signer must hold one of these.'),
    statement,
  })
  .meta({ id: 'HeldPlan', description: "A plan that waits for a person's signature." });

const planRecord = z
  .object({
    id,
    version: z.int(),
    status: z.enum(['adopted', 'superseded', 'held', 'rejected']),
    plan: json.optional().describe('A `StoredPlan`, unless its checks rejected it.'),
    reasons: texts,
    signed: z.boolean().describe("Whether the signature of the ledger's key over it verifies."),
    approvedBy: texts,
    rejectedBy: z.string().optional().describe('The person. Absent where its checks rejected it.'),
    amendedFor: list(z.object({ step: z.string(), delegation: id, request: json }))
      .optional()
      .describe('Of an amendment: what workers had asked of the planner under the version before.'),
  })
  .meta({ id: 'PlanRecord' });

const stepState = workflowKinds.transition.shape.state;

const attemptRecord = z
  .object({
    delegation: id.describe('Its payload `task` is the input.'),
    attempt: z.int(),
    state: stepState,
    version: z.string().describe('Of the code that ran.'),
    seed: z.number(),
    reply: id.optional().describe('Its payload `content` is the output.'),
    calls: list(id).describe(
      "The worker's actions, in order. After an interruption some lie beneath an earlier attempt.",
    ),
    message: json.optional().describe('Why it failed, or what it asked of the planner.'),
  })
  .meta({ id: 'AttemptRecord' });

const stepRecord = plannedStep
  .extend({
    state: z.enum([...stepState.options, 'pending']),
    attempts: list(attemptRecord).describe("Under every version of the plan. A step's output is that of its last."),
  })
  .meta({ id: 'StepRecord' });

const wait = z
  .object({
    type: z
      .enum(['plan-approval', 'approval', 'settlement', 'resumption'])
      .describe('Answered by `custody approve` for the first two, by `custody settle`, and by `custody resume`.'),
    id: id.describe('Of the plan, action or run.'),
  })
  .meta({ id: 'Wait' });

const violation = z
  .object({ id, step: z.string(), type: workflowKinds.violation.shape.type, message: z.string() })
  .meta({ id: 'Violation' });

export const runSummary = z
  .object({
    run: id,
    workflow: z.string(),
    person: z.string(),
    time,
    state: z.enum(['planning', 'running', 'waiting', 'halted', 'succeeded', 'failed']),
    waitingFor: list(wait),
  })
  .meta({ id: 'WorkflowRun' });

export const workflowRecord = runSummary
  .extend({
    trigger: json.optional(),
    plans: list(planRecord).describe('Every try by the planner, in order.'),
    plan: storedPlan.optional().describe('The version that the run follows.'),
    steps: list(stepRecord),
    violations: list(violation),
    output: json.optional(),
    error: z.string().optional(),
  })
  .meta({ id: 'WorkflowRecord', description: 'A run that followed a plan. What has been erased is absent.' });

export interface PlannedStep extends Infer<typeof plannedStep> {}
export interface StoredPlan extends Infer<typeof storedPlan> {}
export interface HeldPlan extends Infer<typeof heldPlan> {}
export interface PlanRecord extends Infer<typeof planRecord> {}
export interface AttemptRecord extends Infer<typeof attemptRecord> {}
export interface StepRecord extends Infer<typeof stepRecord> {}
export interface Wait extends Infer<typeof wait> {}
export interface Violation extends Infer<typeof violation> {}
export interface RunSummary extends Infer<typeof runSummary> {}
export interface WorkflowRecord extends Infer<typeof workflowRecord> {}
export type RunState = RunSummary['state'];

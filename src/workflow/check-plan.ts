import { z } from 'zod';
import { canonicalJson, isObject, type Json, type JsonObject } from '../model/json.js';
import { limits } from '../model/limits.js';
import type { PlanStep, WorkerDescription } from './plan.js';
import type { PlannedStep, StoredPlan } from './report.js';
import { needsOf, referencesIn, TRIGGER } from './wiring.js';
import { describeIssue } from './worker.js';

/** What a plan is checked against. */
export interface Bounds {
  readonly workers: readonly WorkerDescription[];
  /** The steps of the version before that have finished. */
  readonly finished: readonly PlannedStep[];
  /** Why this agent could not be given these tools. */
  bars(agent: string, tools: readonly string[]): string[];
  defaultTimeoutMs(tools: readonly string[]): number;
}

const stepId = z
  .string()
  .regex(/^[\w-]{1,64}$/, 'expected up to 64 letters, digits, dashes or underscores')
  .refine((id) => id !== TRIGGER, `"${TRIGGER}" is kept for the run's trigger`);

const wiring = z.union(
  [z.string(), z.record(z.string(), z.union([z.string(), z.strictObject({ value: z.json() })]))],
  'expected a reference such as "trigger.month", or an object in which each member is one or a constant such as {"value": 5}',
);

const shape = z.strictObject({
  steps: z
    .array(
      z.strictObject({
        id: stepId,
        worker: z.string(),
        input: wiring.optional(),
        after: z.array(z.string()).optional(),
        tools: z.array(z.string()).optional(),
        timeoutMs: z.int().positive().max(limits.stepWaitMs).optional(),
        retries: z.int().min(0).max(limits.stepRetries).optional(),
        retryDelayMs: z.int().min(0).max(limits.stepWaitMs).optional(),
      }),
    )
    .min(1)
    .max(limits.planSteps),
  output: z.string().optional(),
});

/** The plan as it will be stored, or every reason against it. */
export function checkPlan(proposed: Json, bounds: Bounds): { plan: StoredPlan } | { reasons: string[] } {
  const parsed = shape.safeParse(proposed);
  if (!parsed.success) return { reasons: parsed.error.issues.map((issue) => `${describeIssue(issue)}.`) };
  const workers = new Map(bounds.workers.map((worker) => [worker.name, worker]));
  const strangers = parsed.data.steps.filter(({ worker }) => !workers.has(worker));
  const known = [...workers.keys()].join(', ');
  if (strangers.length > 0)
    return {
      reasons: strangers.map((step) => about(step, `there is no worker "${step.worker}". Use one of ${known}.`)),
    };

  const workerOf = (step: PlanStep): WorkerDescription => workers.get(step.worker) as WorkerDescription;
  const steps = parsed.data.steps.map((step) => complete(step, workerOf(step), bounds));
  const plan = { steps, output: parsed.data.output ?? (steps.at(-1)?.id as string) };
  const byId = new Map(steps.map((step) => [step.id, step]));
  const reasons = [
    ...graphFaults(plan, byId),
    ...steps.flatMap((step) =>
      [...toolFaults(step, workerOf(step), bounds), ...wiringFaults(step, workerOf(step), byId)].map((fault) =>
        about(step, fault),
      ),
    ),
    ...bounds.finished
      .filter((step) => meaningOf(step) !== meaningOf(byId.get(step.id)))
      .map((step) => about(step, 'it has finished, so it must stay in the plan with its worker and input.')),
  ];
  if (reasons.length > 0) return { reasons };
  const finished = new Map(bounds.finished.map((step) => [step.id, step]));
  return { plan: { ...plan, steps: steps.map((step) => finished.get(step.id) ?? step) } };
}

function complete(step: PlanStep, worker: WorkerDescription, bounds: Bounds): PlannedStep {
  const { id, input = TRIGGER, after = [], tools = worker.tools, retries = 0, retryDelayMs = 1000 } = step;
  const { name, agent, version, outputSchema } = worker;
  const timeoutMs = step.timeoutMs ?? bounds.defaultTimeoutMs(tools);
  return { id, worker: name, agent, version, input, after, tools, timeoutMs, retries, retryDelayMs, outputSchema };
}

function graphFaults({ steps, output }: StoredPlan, byId: ReadonlyMap<string, PlannedStep>): string[] {
  const faults = steps.flatMap((step) => [
    ...(byId.get(step.id) === step ? [] : [about(step, 'another step has the same id.')]),
    ...needsOf(step)
      .filter((need) => !byId.has(need))
      .map((need) => about(step, `it needs "${need}", which is no step. A constant is written {"value": ...}.`)),
  ]);
  if (!byId.has(output)) faults.push(`The plan's output is "${output}", which is no step.`);
  const stuck = faults.length > 0 ? [] : stuckSteps(steps);
  return stuck.length > 0 ? [`These steps wait for each other, and could never start: ${stuck.join(', ')}.`] : faults;
}

function stuckSteps(steps: readonly PlannedStep[]): string[] {
  const left = new Map(steps.map((step) => [step.id, needsOf(step)]));
  for (let size = 0; size !== left.size; ) {
    size = left.size;
    for (const [id, needs] of left) if (!needs.some((need) => left.has(need))) left.delete(id);
  }
  return [...left.keys()];
}

function toolFaults({ agent, tools }: PlannedStep, worker: WorkerDescription, bounds: Bounds): string[] {
  const beyond = tools.filter((tool) => !worker.tools.includes(tool));
  if (beyond.length === 0) return bounds.bars(agent, tools);
  return beyond.map((tool) => `the worker "${worker.name}" does not use the tool "${tool}".`);
}

/** Only what the schemas prove wrong. The values are checked when the step runs. */
function wiringFaults(
  { input }: PlannedStep,
  worker: WorkerDescription,
  byId: ReadonlyMap<string, PlannedStep>,
): string[] {
  const required = typeof input === 'string' ? [] : ((worker.inputSchema?.required ?? []) as readonly string[]);
  return [
    ...required.filter((name) => !Object.hasOwn(input as object, name)).map((name) => `its input lacks "${name}".`),
    ...referencesIn(input)
      .filter(({ source, path }) => !mayHave(byId.get(source)?.outputSchema, path))
      .map(({ source, path }) => `the output of "${source}" has no "${path.join('.')}".`),
  ];
}

function mayHave(schema: Json | undefined, [key, ...rest]: readonly string[]): boolean {
  if (key === undefined || !isObject(schema)) return true;
  const properties = (schema.properties ?? {}) as JsonObject;
  if (Object.hasOwn(properties, key)) return mayHave(properties[key], rest);
  return schema.additionalProperties !== false || schema.patternProperties !== undefined;
}

function meaningOf(step: PlannedStep | undefined): string {
  return canonicalJson({ worker: step?.worker, input: step?.input });
}

function about({ id }: PlanStep, fault: string): string {
  return `Step "${id}": ${fault}`;
}

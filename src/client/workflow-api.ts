export { modelPlanner, modelWorker } from '../workflow/models.js';
export type { Plan, PlanRequest, PlanStep } from '../workflow/plan.js';
export { defineWorker, type Worker, type WorkerContext } from '../workflow/worker.js';
export {
  defineWorkflow,
  type Invariant,
  type Planner,
  type Violation,
  type Wait,
  type Workflow,
  type WorkflowResult,
} from '../workflow/workflow.js';
export { type ResumeOptions, resumeWorkflow, runWorkflow, unfinishedRuns, type WorkflowOptions } from './workflows.js';

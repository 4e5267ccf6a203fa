// What the manual shows, and the types that its functions take and give.
export { type BlameOptions, blame, dispute, replay } from './client/blaming.js';
export type { Handler } from './client/committer.js';
export {
  type Custody,
  connect,
  type JoinOptions,
  openCustody,
  type RunOptions,
} from './client/custody.js';
export { DeniedError } from './client/denied-error.js';
export type { ConnectOptions, CustodyOptions } from './client/opening.js';
export type { CallOptions, Decision, Delegation, Handoff, Proposed, Run } from './client/run.js';
export {
  type ResumeOptions,
  resumeWorkflow,
  runWorkflow,
  unfinishedRuns,
  type WorkflowOptions,
} from './client/workflows.js';
export type { Auditor, Check } from './gate/checks.js';
export type { Blame } from './investigate/blame/report.js';
export type { RunCode } from './investigate/replay/code.js';
export type { Replay } from './investigate/replay/replay.js';
export type { Fact } from './memory/facts.js';
export type { ChatModel } from './memory/model/chat.js';
export type { Endpoint } from './memory/model/endpoint.js';
export type { Brief, Constraint } from './memory/objectives.js';
export { CustodyError, type ErrorCode } from './model/errors.js';
export type { DenialReason } from './model/reasons.js';
export type { Detector } from './watch/detector.js';
export type { Finding } from './watch/listing.js';
export { modelPlanner, modelWorker } from './workflow/models.js';
export type { Plan } from './workflow/plan.js';
export { defineWorker, type Worker, type WorkerContext } from './workflow/worker.js';
export {
  defineWorkflow,
  type Invariant,
  type Planner,
  type Workflow,
  type WorkflowResult,
} from './workflow/workflow.js';

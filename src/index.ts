export * from './client/blame-api.js';
export type { Handler } from './client/committer.js';
export {
  type ConnectOptions,
  type Custody,
  type CustodyOptions,
  connect,
  type JoinOptions,
  openCustody,
  type RunOptions,
} from './client/custody.js';
export { DeniedError } from './client/denied-error.js';
export type { CallOptions, Decision, Delegation, Handoff, Proposed, Run } from './client/run.js';
export * from './client/watch-api.js';
export * from './client/workflow-api.js';
export type { Auditor, Check, ProposedCall } from './gate/auditor.js';
export { CustodyError, type ErrorCode } from './model/errors.js';
export type { DenialReason } from './model/reasons.js';

export type { Auditor, Check, ProposedCall } from './gate/auditor.js';
export { CustodyError, type ErrorCode } from './model/errors.js';
export type { DenialReason } from './model/reasons.js';
export * from './sdk/blame-api.js';
export type { Handler } from './sdk/committer.js';
export {
  type ConnectOptions,
  type Custody,
  type CustodyOptions,
  connect,
  type JoinOptions,
  openCustody,
  type RunOptions,
} from './sdk/custody.js';
export { DeniedError } from './sdk/denied-error.js';
export type { CallOptions, Decision, Delegation, Handoff, Proposed, Run } from './sdk/run.js';
export * from './sdk/watch-api.js';
export * from './sdk/workflow-api.js';

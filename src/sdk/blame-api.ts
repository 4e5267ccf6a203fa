export type { Blame, Cause } from '../workflow/blame/report.js';
export type { ReplayContext, RunCode } from '../workflow/replay/code.js';
export type { Replay } from '../workflow/replay/replay.js';
export { type BlameOptions, blame, dispute, replay } from './blaming.js';

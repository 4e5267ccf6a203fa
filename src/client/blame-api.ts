export type { Blame, Cause } from '../investigate/blame/report.js';
export type { ReplayContext, RunCode } from '../investigate/replay/code.js';
export type { Replay } from '../investigate/replay/replay.js';
export { type BlameOptions, blame, dispute, replay } from './blaming.js';

// `agent-custody/verify`. It shares no code with the writer above `proof`, and does no I/O.
export { CustodyError } from './model/errors.js';
export type { Bundle } from './proof/bundle.js';
export type { Anchors } from './proof/verifier/anchors.js';
export type { Verification } from './proof/verifier/report.js';
export { verifyBundle } from './proof/verifier/verify-bundle.js';

import { fileURLToPath } from 'node:url';

export { type ActivityOptions, createActivities } from './activities.js';
export { type TemporalDriver, temporalDriver } from './driver.js';
export type { TemporalOptions } from './execution.js';

/** For `Worker.create` or `bundleWorkflowCode`: the one Temporal workflow that drives every run. */
export const workflowsPath: string = fileURLToPath(new URL('./workflow.js', import.meta.url));

import { fileURLToPath } from 'node:url';

export { type ActivityOptions, createActivities } from './activities.js';
export { type TemporalDriver, type TemporalOptions, temporalDriver } from './driver.js';

/** For `Worker.create` or `bundleWorkflowCode`: the one Temporal workflow that drives every run. */
export const workflowsPath: string = fileURLToPath(new URL('./workflow.js', import.meta.url));

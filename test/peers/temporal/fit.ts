// The adapter, compiled against the real packages in place of what it declares for itself.
import type { Client } from '@temporalio/client';
import type { WorkerOptions } from '@temporalio/worker';
import { createActivities, temporalDriver, workflowsPath } from '../../../src/adapters/temporal/index.js';
import type { Custody } from '../../../src/index.js';

export { custodyRun } from '../../../src/adapters/temporal/workflow.js';

declare const client: Client;
declare const custody: Custody;

export const driver = temporalDriver({ client, taskQueue: 'close' });
export const options: WorkerOptions = { taskQueue: 'close', workflowsPath, activities: createActivities(custody, []) };

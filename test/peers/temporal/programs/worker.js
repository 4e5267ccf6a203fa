import { readFileSync } from 'node:fs';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';

export const address = readFileSync(new URL('address', import.meta.url), 'utf8');

Runtime.install({ logger: new DefaultLogger('ERROR') });

/** It caches nothing, so every task replays its history, and none waits for a worker that has been killed. */
export async function workUntil(taskQueue, activities, work) {
  const connection = await NativeConnection.connect({ address });
  const workflowBundle = { code: readFileSync(new URL('bundle.txt', import.meta.url), 'utf8') };
  const worker = await Worker.create({ connection, taskQueue, workflowBundle, activities, maxCachedWorkflows: 0 });
  return worker.runUntil(work).finally(() => connection.close());
}

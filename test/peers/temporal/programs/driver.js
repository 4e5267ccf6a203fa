// The package with Temporal's driver in place of its own. The process is its own worker, so a kill takes both.
import { Client, Connection } from '@temporalio/client';
import { createActivities, temporalDriver } from 'agent-custody/temporal';
import { address, workUntil } from './worker.js';

export * from 'agent-custody';

const leaseMs = 5000;

async function withDriver(custody, workflow, drive) {
  const connection = await Connection.connect({ address });
  const taskQueue = (await custody.session.transport.host.ledger.between(0, 1))[0].id;
  const driver = temporalDriver({ client: new Client({ connection }), taskQueue });
  return workUntil(taskQueue, createActivities(custody, [workflow]), () => drive(driver)).finally(() =>
    connection.close(),
  );
}

export const runWorkflow = (custody, workflow, options) =>
  withDriver(custody, workflow, (driver) => driver.runWorkflow(custody, workflow, { ...options, leaseMs }));

export const resumeWorkflow = (custody, workflow, run) =>
  withDriver(custody, workflow, (driver) => driver.resumeWorkflow(custody, workflow, run, { leaseMs }));

// A worker for the month-end close that reaches Custody over HTTP. It prints each step that it starts.
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';

const { machine, url, token, taskQueue, faults, stuckAt } = JSON.parse(process.argv[2]);

// As on a machine of its own, where no other worker can see that its process has gone.
os.hostname = () => machine;
syncBuiltinESMExports();

const { connect } = await import('agent-custody');
const { createActivities } = await import('agent-custody/temporal');
const { withFaults } = await import('./node_modules/agent-custody/dist/examples/month-end-close/trial/faults.js');
const { workUntil } = await import('./worker.js');

const forever = new Promise(() => {});
const workflow = withFaults(faults);
for (const [step, worker] of Object.entries(workflow.workers)) {
  const { run } = worker;
  worker.run = (...args) => {
    console.log(step);
    return step === stuckAt ? forever : run(...args);
  };
}
await workUntil(taskQueue, createActivities(await connect({ url, token }), [workflow]), forever);

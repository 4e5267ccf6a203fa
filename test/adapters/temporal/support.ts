import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, onTestFinished, vi } from 'vitest';
import { needing } from '../../support/needs.js';
import { freePort } from '../../support/postgres-server.js';

const root = fileURLToPath(new URL('../../..', import.meta.url));
export const peers = join(root, 'test/peers/temporal');
const program = join(peers, '.temporal/bin/temporal');
export const peer = (name) => createRequire(join(peers, 'package.json'))(`@temporalio/${name}`);

export const withTemporal = needing(
  existsSync(program) && existsSync(join(peers, 'node_modules/@temporalio')),
  "Temporal's server and SDK (sh test/peers/temporal/install)",
);

/** On loopback, with no UI and no update check. Histories are kept short, so that most runs continue as new. */
async function startServer(home: string) {
  const port = await freePort();
  const settings = ['frontend.enableServerVersionCheck=false', 'limit.historyCount.suggestContinueAsNew=30'];
  const flags = `--headless --ip 127.0.0.1 --port ${port} --log-level never --disable-config-file --disable-config-env`;
  const args = [
    'server',
    'start-dev',
    ...flags.split(' '),
    ...settings.flatMap((it) => ['--dynamic-config-value', it]),
  ];
  const env = { HOME: home, TEMPORAL_VERSION_CHECK_DISABLED: '1' };
  return { child: spawn(program, args, { env, stdio: 'ignore' }), address: `127.0.0.1:${port}` };
}

/** A user's project, in which the built package finds its peers as it would after `npm install`. */
function install(project: string) {
  const own = join(project, 'node_modules/agent-custody');
  mkdirSync(own, { recursive: true });
  for (const name of ['dist', 'package.json']) cpSync(join(root, name), join(own, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(own, 'node_modules'));
  symlinkSync(join(root, 'node_modules/zod'), join(project, 'node_modules/zod'));
  symlinkSync(join(peers, 'node_modules/@temporalio'), join(project, 'node_modules/@temporalio'));
  cpSync(join(peers, 'programs'), project, { recursive: true });
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  return join(own, 'dist/adapters/temporal/workflow.js');
}

/** A real Temporal for the enclosing suite, with one worker in this process that runs whatever was last deployed. */
export function useTemporal() {
  const project = join(tmpdir(), `custody-temporal-${crypto.randomUUID()}`);
  const taskQueue = 'deployed';
  const closers: (() => unknown)[] = [() => rmSync(project, { recursive: true, force: true })];
  let [adapter, client, address, activities]: any[] = [];

  beforeAll(async () => {
    const { bundleWorkflowCode, DefaultLogger, NativeConnection, Runtime, Worker } = peer('worker');
    const { Client, Connection } = peer('client');
    const logger = new DefaultLogger('ERROR');
    Runtime.install({ logger });
    adapter = await import('../../../src/adapters/temporal/index.js');
    const workflowsPath = install(project);
    const server = await startServer(project);
    const exited = once(server.child, 'exit');
    closers.push(() => server.child.kill('SIGKILL') && exited);
    address = server.address;
    const workflowBundle = await bundleWorkflowCode({ workflowsPath, logger });
    writeFileSync(join(project, 'bundle.txt'), workflowBundle.code);
    writeFileSync(join(project, 'address'), address);

    client = new Client({ connection: Connection.lazy({ address }) });
    closers.push(() => client.connection.close());
    await vi.waitFor(() => client.workflowService.describeNamespace({ namespace: 'default' }), { timeout: 100_000 });
    const connection = await NativeConnection.connect({ address });
    closers.push(() => connection.close());
    const latest = (name) => [name, (...args) => activities[name](...args)];
    const worker = await Worker.create({
      ...{ connection, taskQueue, workflowBundle, maxHeartbeatThrottleInterval: 500 },
      activities: Object.fromEntries(['custodyLook', 'custodyMove'].map(latest)),
    });
    const stopped = worker.run();
    closers.push(() => Promise.all([worker.shutdown(), stopped]));
  }, 300_000);

  afterAll(async () => {
    for (const close of closers.reverse()) await close();
  });

  const driver = (queue = taskQueue) => adapter.temporalDriver({ client, taskQueue: queue });
  return {
    project,
    driver,
    execution: (run, runId?) => client.workflow.getHandle(`custody-${run}`, runId),
    deploy(custody, ...workflows) {
      activities = adapter.createActivities(custody, workflows);
      return driver();
    },
    /** Starts a program in the project, until the test ends. */
    start(file, ...args) {
      const env = { ...process.env, TEMPORAL_ADDRESS: address };
      const child = spawn(process.execPath, [file, ...args], { cwd: project, env, stdio: ['ignore', 'pipe', 'pipe'] });
      const exited = once(child, 'close');
      onTestFinished(async () => void (child.kill('SIGKILL') && (await exited)));
      const seen = { stdout: '', stderr: '' };
      for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (seen[name] += chunk));
      return { child, exited, seen };
    },
  };
}

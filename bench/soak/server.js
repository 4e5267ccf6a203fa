// A real `custody serve` on loopback, with a ledger of its own.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const PROBE = new URL('probe.js', import.meta.url).href;

const CONTRACT = {
  agents: { clerk: { tools: ['read', 'refund', 'pay'] } },
  tools: {
    read: { effect: 'read', timeout: '20s' },
    refund: { effect: 'write', risk: 0.1, timeout: '20s' },
    pay: { effect: 'write', risk: 0.9, approvers: ['controller'] },
  },
  budgets: { refunds: { tools: ['refund'], sum: 'cents', max: 1e12, per: '30s' } },
  approvals: { escalateAfter: '5s', escalateTo: ['controller'], expireAfter: '15s' },
  policies: 'policies.cedar',
};
const POLICIES = `permit (principal, action, resource);
forbid (principal, action == Action::"refund", resource) when { context.arguments.cents > 900 };`;

export async function startServer(folder) {
  // With no inherited variables, no CUSTODY_* setting can lead a command to a real ledger.
  const place = { cwd: folder, env: { CUSTODY_KEYS: join(folder, 'own-keys') } };
  const custody = (...args) => JSON.parse(execFileSync(process.execPath, [MAIN, ...args, '--json'], place));
  writeFileSync(join(folder, 'custody.yaml'), JSON.stringify(CONTRACT));
  writeFileSync(join(folder, 'policies.cedar'), POLICIES);
  custody('apply');
  custody('person', 'add', 'alice');
  custody('person', 'add', 'carol', '--role', 'controller');
  const tokens = { agent: custody('grant', 'clerk', '--for', 'alice').token };
  for (const role of ['admin', 'ingest', 'viewer']) tokens[role] = custody('token', '--role', role).token;

  const child = fork(MAIN, ['serve', '--host', '127.0.0.1', '--port', '0', '--json'], {
    ...place,
    execArgv: ['--expose-gc', '--import', PROBE],
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  const onExit = (code, signal) => {
    console.error(`The server ended by itself (${signal ?? code}).`);
    process.exit(1);
  };
  child.once('exit', onExit);
  process.once('exit', () => child.kill('SIGKILL'));
  const [ready] = await once(createInterface(child.stdout), 'line');
  return {
    url: JSON.parse(ready).url,
    file: join(folder, '.custody', 'custody.sqlite'),
    tokens,
    async memory() {
      child.send('measure');
      return (await once(child, 'message'))[0];
    },
    /** Gives what `custody verify` then says. */
    async stop() {
      child.off('exit', onExit).kill('SIGTERM');
      await once(child, 'exit');
      return custody('verify');
    },
  };
}

// Governs the real program that is named as the argument, in the working folder, and prints what happened as JSON.
// It sets Custody up with the commands of the manual. Run it in a network namespace that has only loopback.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { claudeCode, codex } from './hosts.js';
import { scriptedModel } from './model.js';

const main = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));
const [name, home] = [process.argv[2], join(process.cwd(), 'home')];
/** The network namespace is the test's own, so any port is free. */
const SERVER = 'http://127.0.0.1:4318';

const custody = async (...args) => (await promisify(execFile)(process.execPath, [main, ...args], { env: {} })).stdout;
const stopServer = async (calls) => {
  server.kill('SIGKILL');
  await once(server, 'exit');
  return calls;
};

const bash = (id, command) => ({ id, tool: 'Bash', input: { command } });
const agent = (id, prompt, more) => ({ id, tool: 'Agent', input: { description: 'Help', prompt, ...more } });
const exec = (id, cmd, more) => ({ id, tool: 'exec_command', input: { cmd, ...more } });
const poll = (request) => {
  const session_id = Number(/session ID (\d+)/.exec(JSON.stringify(request))?.[1]);
  return { id: 'poll', tool: 'write_stdin', input: { session_id, chars: '', yield_time_ms: 20_000 } };
};
const script = (id, cmd) => ({ id, tool: 'exec', input: `await tools.exec_command(${JSON.stringify({ cmd })})` });
const collaboration = (id, tool, input) => ({ id, tool, input, namespace: 'collaboration' });

const HOSTS = {
  'claude-code': {
    tool: 'Bash',
    field: 'command',
    scripts: {
      FIRST: [
        [bash('allowed', 'touch allowed'), bash('forbidden', 'touch forbidden'), bash('failing', 'ls nonesuch')],
        [bash('own-command', 'touch own-command; custody stop'), bash('host-refuses', 'mkdir host-refuses')],
        [{ id: 'write', tool: 'Write', input: { file_path: 'written', content: 'one  \n' } }],
        [{ id: 'edit', tool: 'Edit', input: { file_path: './written', old_string: 'one', new_string: 'two' } }],
        [{ id: 'own-file', tool: 'Write', input: { file_path: '../../.custody/planted', content: 'x' } }],
        [bash('in-folder', `cd ${join(home, 'project')} && touch in-folder`)],
        [agent('spawn', 'CHILD', { subagent_type: 'general-purpose', run_in_background: false })],
        [agent('spawn-later', 'BACKGROUND', { subagent_type: 'Explore', run_in_background: true })],
        'Started.',
        [bash('after-report', 'touch after-report')],
        'Done.',
      ],
      CHILD: [
        [bash('child-allowed', 'touch child-allowed'), bash('child-forbidden', 'touch child-forbidden')],
        [agent('spawn-deep', 'DEEP', { subagent_type: 'Explore', run_in_background: false })],
        'Helped.',
      ],
      DEEP: [[bash('deep', 'touch deep')], 'Dug.'],
      BACKGROUND: [[bash('background', 'touch background')], 'Finished.'],
      OUTAGE: [
        [agent('spawn-last', 'ORPHAN', { run_in_background: false })],
        [bash('while-down', 'touch while-down')],
        'Gave up.',
      ],
      ORPHAN: [() => stopServer([bash('child-while-down', 'touch child-while-down')]), 'Gave up.'],
    },
    async play(settings, options) {
      const permissions = { defaultMode: 'default', allow: ['Bash', 'Edit', 'Write'], ask: ['Bash(mkdir:*)'] };
      const host = claudeCode(home, { ...options, settings: { ...settings, permissions } });
      return [host, await host.say('FIRST'), await host.say('OUTAGE', '--continue'), await host.say('UNHEARD')];
    },
  },
  codex: {
    tool: 'exec_command',
    field: 'cmd',
    scripts: {
      FIRST: [
        [
          exec('allowed', 'touch allowed', { yield_time_ms: 20_000 }),
          exec('forbidden', 'touch forbidden'),
          exec('failing', 'ls nonesuch'),
        ],
        [exec('own-command', 'touch own-command; custody stop')],
        [exec('host-refuses', 'touch host-refuses', { sandbox_permissions: 'require_escalated', justification: 'x' })],
        [exec('slow', 'sleep 1; exit 3', { yield_time_ms: 250 })],
        (request) => [poll(request)],
        [{ id: 'patch', tool: 'apply_patch', input: '*** Begin Patch\n*** Add File: custody.yaml\n+x\n*** End Patch' }],
        'Done.',
      ],
      SCRIPTS: [
        [script('script', 'touch scripted')],
        [collaboration('spawn', 'spawn_agent', { task_name: 'help', message: 'CHILD', fork_turns: 'none' })],
        [collaboration('wait', 'wait_agent', { timeout_ms: 60_000 })],
        'Done.',
      ],
      CHILD: [[script('script-1', 'touch child-allowed')], [script('script-2', 'touch child-forbidden')], 'Helped.'],
      LATER: [
        [collaboration('follow-up', 'followup_task', { target: 'help', message: 'AGAIN' })],
        [collaboration('wait-again', 'wait_agent', { timeout_ms: 60_000 })],
        'Done.',
      ],
      AGAIN: [[script('script-3', 'touch child-again')], 'Helped again.'],
      OUTAGE: [() => stopServer([exec('while-down', 'touch while-down')]), 'Gave up.'],
    },
    async play(hooks, options) {
      const host = codex(home, { ...options, hooks });
      // Without a terminal there is no other way to trust a hook. The newest models run every tool from a script.
      const say = (prompt, ...more) =>
        host.say(prompt, '--dangerously-bypass-hook-trust', '-s', 'workspace-write', ...more);
      const direct = ['--model', 'gpt-5.5'];
      return [
        host,
        await say('FIRST', ...direct),
        await say('SCRIPTS'),
        await say('LATER', 'resume', '--last'),
        await say('OUTAGE', ...direct),
        await say('UNHEARD'),
      ];
    },
  },
};

const { tool, field, scripts, play } = HOSTS[name];
const settings = JSON.parse(await custody('init', '--hook', name, '--server', SERVER));
appendFileSync(
  'policies.cedar',
  `\nforbid (principal, action == Action::"${tool}", resource) when { context.arguments.${field} like "*forbidden*" };\n`,
);
await custody('apply');
await custody('person', 'add', 'alice');
const token = (await custody('grant', name, '--for', 'alice')).trim();
const server = spawn(process.execPath, [main, 'serve', '--json', '--port', '4318'], { env: {} });
await once(server.stdout, 'data');

const model = await scriptedModel(scripts);
const [host, ...sessions] = await play(settings, { model: model.url, variables: { CUSTODY_TOKEN: token } });
rmSync(join(home, 'tmp'), { recursive: true });
const asked = JSON.stringify(model.requests);
const made = readdirSync(join(home, 'project')).filter((file) => !file.startsWith('.'));
const told = { denial: asked.includes('Custody denied this'), outage: asked.includes('could not be reached') };
console.log(JSON.stringify({ folder: host.folder, made, sessions, told, askedWhileDown: asked.includes('UNHEARD') }));
process.exit();

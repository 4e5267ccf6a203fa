// A coding agent starts a process for each hook, so the whole process is timed, against a running server.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { CUSTODY, elapsedMs, node, serving, sideBySide } from '../support/timing.js';

export async function* measure(bench) {
  for (const host of ['claude-code', 'codex']) {
    const place = ['--data', bench.folder(), '--contract', join(bench.folder(), 'custody.yaml'), '--json'];
    node(CUSTODY, 'init', '--hook', host, ...place);
    node(CUSTODY, 'person', 'add', 'bench', '--key', `ed25519:${randomBytes(32).toString('base64url')}`, ...place);
    const { token } = JSON.parse(node(CUSTODY, 'grant', host, '--for', 'bench', ...place));
    const server = await serving(CUSTODY, 'serve', '--port', '0', ...place);
    // It throws unless the hook exits with 0.
    const hook = (event) =>
      execFileSync(process.execPath, [CUSTODY, 'hook', host, '--server', server.url], {
        env: { CUSTODY_TOKEN: token },
        input: JSON.stringify({ session_id: 'bench', prompt_id: 'one', turn_id: 'one', ...event }),
      });
    hook({ hook_event_name: 'UserPromptSubmit', prompt: 'Run the tests.' });
    const call = { tool_name: 'Bash', tool_input: { command: 'npm test' } };
    for (const [when, event] of Object.entries({
      before: { ...call, hook_event_name: 'PreToolUse' },
      after: { ...call, hook_event_name: 'PostToolUse', tool_response: 'ok\n'.repeat(400) },
    })) {
      const times = await sideBySide(
        21,
        (round) => elapsedMs(() => hook({ ...event, tool_use_id: `call_${round}` })),
        () => elapsedMs(() => node('-e', '0')),
      );
      yield { variant: `${host}, ${when}`, ...times, unit: 'ms', atMost: 3 };
    }
    await server.stop();
  }
}

import type { JsonObject } from '../../model/json.js';
import type { HostName } from './hook.js';

/** The host gives up on a call's hook after this, and Custody stops waiting for a person a minute before. */
const CALL_TIMEOUT_S = 600;
const WAIT = '9m';
const OTHER_TIMEOUT_S = 60;
/** Codex allows the hook at a session's end no longer. */
const END_TIMEOUT_S = 3;

const GATING = ['UserPromptSubmit', 'PreToolUse'];
const RECORDING: Readonly<Record<HostName, readonly string[]>> = {
  'claude-code': [
    'PostToolUse',
    'PostToolUseFailure',
    'PostToolBatch',
    'SubagentStart',
    'SubagentStop',
    'Stop',
    'SessionEnd',
  ],
  codex: ['PostToolUse', 'SubagentStop', 'Stop', 'SessionEnd'],
};

/** Where each host reads them, from the project's folder or the user's. */
export const SETTINGS_FILES: Readonly<Record<HostName, string>> = {
  'claude-code': '.claude/settings.json',
  codex: '.codex/hooks.json',
};

/** The host's settings. `command` is the shell's words for running the hook. */
export function hookSettings(host: HostName, command: string): JsonObject {
  // Both hosts let a call run when its hook crashes or is not found.
  const failingShut = `${command} --wait ${WAIT} || { echo "Stopped by Custody's hook." >&2; exit 2; }`;
  const gating = {
    command: failingShut,
    timeout: CALL_TIMEOUT_S,
    ...(host === 'claude-code' && { onFailure: 'block' }),
  };
  const entry = (event: string, hook: JsonObject) => [event, [{ hooks: [{ type: 'command', ...hook }] }]] as const;
  const timeoutOf = (event: string): number => (event === 'SessionEnd' ? END_TIMEOUT_S : OTHER_TIMEOUT_S);
  const hooks = [
    ...GATING.map((event) => entry(event, gating)),
    ...RECORDING[host].map((event) => entry(event, { command, timeout: timeoutOf(event) })),
  ];
  return { hooks: Object.fromEntries(hooks) };
}

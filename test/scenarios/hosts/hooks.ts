// The hooks, given each coding agent's events. test/adapters/hooks runs the real programs.
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect } from 'vitest';
import { type HostName, hook } from '../../../src/adapters/hooks/hook.js';
import { toServer } from '../../../src/adapters/hooks/server.js';
import { scratch } from '../../support/scratch.js';
import { type Host, REQUEST } from '../stage.js';

const returned = (response) => ({ hook_event_name: 'PostToolUse', tool_response: response });

const DIALECTS = {
  'claude-code': {
    passingTool: 'Agent',
    turn: { prompt_id: 'turn' },
    failed: (error) => ({ hook_event_name: 'PostToolUseFailure', error }),
  },
  codex: {
    passingTool: 'spawn_agent',
    turn: { turn_id: 'turn' },
    failed: (text) => returned({ content: [{ type: 'text', text }], isError: true }),
  },
};

export function hooks(name: HostName): Host {
  const { passingTool, turn, failed } = DIALECTS[name];
  return {
    passingTool,
    lacks: name === 'codex' ? ['codes', 'warning'] : ['codes'],
    async play(stage) {
      const session = { session_id: 'session', transcript_path: join(scratch(), 'session.jsonl'), ...turn };
      const hooking = { send: toServer(stage.url, stage.token), waitMs: 60_000, stop: new AbortController().signal };
      const fire = (event) =>
        hook(name, { ...hooking, input: Readable.from([Buffer.from(JSON.stringify({ ...session, ...event }))]) });

      async function call(agent, [tool_name, tool_input, tool_use_id], code) {
        const made = { ...agent, tool_name, tool_input, tool_use_id };
        const { status, reason } = await fire({ ...made, hook_event_name: 'PreToolUse' });
        // Both hosts run the tool after any other status.
        if (status === 2) return reason;
        const ended = await Promise.resolve()
          .then(code)
          .then(returned, (error) => failed(error.message));
        const after = await fire({ ...made, ...ended });
        return `${JSON.stringify(ended)} ${after.reason ?? ''}`;
      }
      const calling =
        (agent) =>
        (...made: [string, object, string]) =>
          call(agent, made, () => stage.execute(made[0], made[1]));
      const pass = () =>
        call({}, [passingTool, { prompt: REQUEST }, 'pass'], () =>
          stage.follow('payments', calling({ agent_id: 'child', agent_type: 'payments' })),
        );

      expect(await fire({ hook_event_name: 'UserPromptSubmit', prompt: REQUEST })).toEqual({ status: 0 });
      await stage.working(() => stage.follow('support', calling({}), pass));
      await fire({ hook_event_name: 'SessionEnd' });
    },
  };
}

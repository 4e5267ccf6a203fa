import { randomUUID } from 'node:crypto';
import plugin from '../../../src/adapters/openclaw/index.js';
import { Importer } from '../../../src/ingest/import.js';
import { readPaths } from '../../../src/ingest/paths.js';
import { why } from '../../../src/investigate/why.js';
import { ofKind } from '../../../src/ledger/indexing.js';
import { listActions, listRuns } from '../../../src/steps/list.js';
import { jsonl, write } from '../../ingest/openclaw/fixtures.js';
import { governed } from '../../support/governed.js';
import { scratch } from '../../support/scratch.js';
import { serveHere } from '../../support/server.js';
import { freshSqlite } from '../../support/stores.js';

export const MAIN = 'agent:main:main';
export const CHILD = 'agent:main:subagent:c1';
export const REVIEWER = 'agent:reviewer:main';

const CONTRACT = `
agents:
  main: { tools: [read, write, pay, wire, sessions_spawn, sessions_send], delegatesTo: [main, reviewer] }
  reviewer: { tools: [read, write, edit] }
  loner: { tools: [read] }
tools:
  read: { effect: read }
  write: { effect: write, risk: 0.1 }
  edit: { effect: write, risk: 0.1 }
  pay: { effect: write, risk: 0.9, approvers: [controller] }
  wire: { effect: write, risk: 0.1, executor: committer }
  sessions_spawn: { effect: write, risk: 0.1 }
  sessions_send: { effect: write, risk: 0.1 }
`;

/** A real server, and the plugin in a stand-in for the gateway. */
export async function gateway({ hooks, config } = {} as any) {
  const location = await freshSqlite();
  const gate = await governed(location, { contract: CONTRACT });
  const server = await serveHere(location);
  const grants = {
    main: await gate.grant('main'),
    reviewer: await gate.grant('reviewer'),
    loner: await gate.grant('loner'),
  };
  const tokens = Object.fromEntries(Object.entries(grants).map(([agent, { token }]) => [agent, token]));
  const host = standIn({ url: server.url, tokens }, { hooks, config });
  const all = async (steps) => {
    const found: any[] = [];
    for await (const step of steps) found.push(step);
    return found;
  };
  return {
    ...{ ...host, gate, server, grants },
    actions: () => all(listActions(gate.ledger, {})),
    runs: () => all(listRuns(gate.ledger, {})),
    entries: (kind): Promise<any[]> => gate.ledger.under([ofKind(kind)]),
    chain: async (id): Promise<any> => (await why(gate.ledger, id)).chain,
    async importFolder(seen?) {
      const importer = new Importer(gate.ledger);
      await importer.take(readPaths([host.folder], seen));
      return importer.summary;
    },
  };
}

/** It fires the hooks and writes transcripts in OpenClaw's order. */
export function standIn(settings, { hooks, config } = {} as any) {
  const [folder, log, handlers, timeouts] = [scratch(), [] as string[], new Map(), {}];
  const fire = (hook, event?, context = {}) => handlers.get(hook)?.(event, context);
  const restart = (more = config) =>
    plugin.register({
      config: { plugins: { entries: { custody: { hooks } } } },
      pluginConfig: { ...settings, ...more },
      logger: { warn: (line) => log.push(line), error: (line) => log.push(line) },
      runtime: { state: { resolveStateDir: () => folder } },
      on(hook, handler, options) {
        handlers.set(hook, handler);
        timeouts[hook] = options?.timeoutMs;
      },
    });
  restart();
  const store = transcripts(folder);
  const turn = (sessionKey, prompt, context = {}) => startTurn({ fire, store }, sessionKey, prompt, context);
  return { folder, log, timeouts, fire, restart, store, turn };
}

function transcripts(folder) {
  const sessions = new Map<string, any[]>();
  return (key, message) => {
    const [, agent] = key.split(':');
    const events = sessions.get(key) ?? [{ type: 'session', id: randomUUID() }];
    sessions.set(key, events);
    const timestamp = new Date(message.timestamp ?? Date.now()).toISOString();
    events.push({ type: 'message', id: randomUUID(), parentId: events.at(-1).id, timestamp, message });
    const own = [...sessions].filter(([other]) => other.split(':')[1] === agent);
    const index = Object.fromEntries(own.map(([other, [{ id }]]) => [other, { sessionId: id }]));
    write(folder, `agents/${agent}/sessions/${events[0].id}.jsonl`, jsonl(events));
    write(folder, `agents/${agent}/sessions/sessions.json`, JSON.stringify(index));
  };
}

let clock = 0;
const tick = () => (clock = Math.max(clock + 1, Date.now()));

async function startTurn(
  { fire, store },
  sessionKey,
  prompt,
  { runId = randomUUID() as string, onStored, asks = true, ...more }: any,
) {
  const context = { runId, agentId: sessionKey.split(':')[1], sessionKey, trigger: 'user', channel: 'slack', ...more };
  if (!runId.startsWith('announce:')) {
    const [provenance, __openclaw] = [more.inputProvenance, { senderId: more.senderId }];
    store(sessionKey, {
      role: 'user',
      content: prompt,
      timestamp: tick(),
      idempotencyKey: `${runId}:user`,
      provenance,
      __openclaw,
    });
  }
  await onStored?.();
  const event = { prompt, systemPrompt: 'Be careful.' };
  await fire('before_prompt_build', { prompt: `Earlier words.\n${prompt}`, currentUserMessage: prompt }, context);
  // The Codex and Copilot runtimes do not ask, and no runtime waits for `llm_input`.
  const verdict = asks ? await fire('before_agent_run', event, context) : { outcome: 'pass' };
  if (verdict.outcome === 'pass') fire('llm_input', event, { runId, sessionKey });
  const answer = (block) => {
    const message = {
      role: 'assistant',
      content: [block],
      model: 'scripted',
      usage: { input: 100, output: 10 },
      timestamp: tick(),
    };
    fire('before_message_write', { message }, { sessionKey });
    store(sessionKey, { ...message, __openclaw: { runId } });
  };

  /** Stops where the tool would run. `end` reports its result. */
  async function begin(toolName, params, { id = `call_${tick()}`, deferred, abortSignal, onStored }: any = {}) {
    const outer = deferred ? { toolName: 'tool_call', params: { id: toolName, args: params } } : { toolName, params };
    const events = [{ ...outer, runId, toolCallId: id }];
    if (deferred)
      events.push({ toolName, params, runId, toolCallId: `tool_search_code:${id.replace('|', '_')}:${toolName}:1` });
    answer({ type: 'toolCall', id, name: outer.toolName, arguments: outer.params });
    await onStored?.();
    let blocked;
    for (const event of events) blocked ??= (await fire('before_tool_call', event, { abortSignal }))?.blockReason;
    async function end({ details = {}, ran = params, text = 'done', error }: any = {}) {
      const result = {
        content: [{ type: 'text', text: blocked ?? error ?? text }],
        details: blocked ? { status: 'blocked' } : details,
      };
      for (const event of events.toReversed()) {
        await fire('after_tool_call', {
          ...event,
          ...(event.toolName === toolName && { params: ran }),
          result,
          error: blocked ?? error,
        });
      }
      store(sessionKey, { role: 'toolResult', toolCallId: id, ...result, isError: error !== undefined });
    }
    return { id, blocked, end };
  }

  async function call(toolName, params = {}, options: any = {}) {
    const begun = await begin(toolName, params, options);
    await begun.end(options);
    return begun;
  }

  return {
    ...{ runId, begin, call, blocked: verdict.outcome === 'pass' ? undefined : verdict.message },
    spawn: (childSessionKey = CHILD, childRun = 'child-run') =>
      call('sessions_spawn', { task: 'Sum it' }, { deferred: true, details: { childSessionKey, runId: childRun } }),
    reply(text) {
      answer({ type: 'text', text });
      return fire('agent_end', { success: true }, context);
    },
  };
}

/** The prompt and context of a message from another session. */
export function routed(sourceSessionKey, text, runId?): [string, object] {
  const inputProvenance = { kind: 'inter_session', sourceSessionKey, sourceTool: 'sessions_send' };
  const notice = `[Inter-session message] sourceSession=${sourceSessionKey}\nThis content was routed by OpenClaw.\n`;
  return [notice + text, { inputProvenance, runId }];
}

export const shape = (chain) => chain.map(({ kind, agent }) => `${kind} ${agent}`);

import { readPaths } from '../../../src/ingest/paths.js';
import { scratch } from '../../support/scratch.js';
import { jsonl, timeAt, write } from '../openclaw/fixtures.js';

export { jsonl, write };

export const SESSION = '11111111-2222-4333-8444-555555555555';

/** Claude Code's lines, in the shapes that the real program writes. */
export const claude = {
  user: (content, more = {}) => ({ type: 'user', message: { role: 'user', content }, ...more }),
  answer: (id, block, stop_reason = block.type === 'text' ? 'end_turn' : 'tool_use') => ({
    type: 'assistant',
    message: {
      id,
      model: 'opus',
      content: [block],
      stop_reason,
      usage: { input_tokens: 5, cache_read_input_tokens: 7 },
    },
  }),
  say: (text) => claude.answer(`of ${text}`, { type: 'text', text }),
  call: (id, name = 'Bash', input = {}, message = `of ${id}`) =>
    claude.answer(message, { type: 'tool_use', id, name, input }),
  result: (id, content = 'done', more = {}, is_error = false) =>
    claude.user([{ type: 'tool_result', tool_use_id: id, content, is_error }], more),
  /** Gives each line an id, a parent and a time. */
  lines: (name, lines, more = {}) =>
    lines.map((line, at) => ({
      ...{ parentUuid: at > 0 ? `${name}${at - 1}` : null, uuid: `${name}${at}`, timestamp: timeAt(at) },
      ...{ sessionId: SESSION, ...more, ...line },
    })),
  subagent: (agentId, lines) => claude.lines(agentId, lines, { isSidechain: true, agentId }),
};

/** A version 7 UUID that was made at this second. */
export function idAt(second, tail = 0) {
  const time = Date.parse(timeAt(second)).toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7000-8000-${String(tail).padStart(12, '0')}`;
}

const item = (payload) => ({ type: 'response_item', payload });

/** Codex's lines, in the shapes that the real program writes. */
export const codex = {
  item,
  event: (type, more = {}) => ({ type: 'event_msg', payload: { type, ...more } }),
  user: (text) => item({ type: 'message', role: 'user', content: [{ type: 'input_text', text }] }),
  turn: (turn_id, text, root_turn_id?) => [
    codex.event('task_started', { turn_id, root_turn_id }),
    codex.user('<environment_context>\n</environment_context>'),
    { type: 'turn_context', payload: { turn_id, root_turn_id, model: 'gpt' } },
    codex.user(text),
    codex.event('user_message', { message: text }),
  ],
  say: (text) => [
    item({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }),
    codex.event('task_complete'),
  ],
  call: (call_id, name = 'exec_command', input = {}, more = {}) =>
    item({ type: 'function_call', call_id, name, arguments: JSON.stringify(input), ...more }),
  result: (call_id, output) => item({ type: 'function_call_output', call_id, output }),
  lines: (meta, lines, start = 0) =>
    [{ type: 'session_meta', payload: meta }, ...lines].map((line, at) => ({ timestamp: timeAt(start + at), ...line })),
  spawnedBy: (parent_thread_id) => ({ source: { subagent: { thread_spawn: { parent_thread_id } } } }),
};

/** A folder with these files, each a list of lines or a text. */
export function folderOf(files) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) {
    write(folder, name, typeof content === 'string' ? content : jsonl(content));
  }
  return folder;
}

/** Collects what is read, over any number of passes. It throws if one key is given two different records. */
export class Read {
  readonly byKey = new Map();
  readonly problems = [];
  yielded = 0;

  async from(path, seen?) {
    for await (const result of readPaths([path], seen)) {
      if ('problem' in result) this.problems.push(result);
      for (const record of 'records' in result ? result.records : []) {
        // `hookedAs` is not stored, and a fork changes it.
        const stored = (one) => JSON.stringify({ ...one, hookedAs: undefined });
        const [now, before] = [record, this.byKey.get(String(record.key)) ?? record].map(stored);
        if (now !== before) throw new Error(`Conflict:\n${before}\n${now}`);
        this.byKey.set(String(record.key), record);
        this.yielded++;
      }
    }
    return this;
  }

  all(kind) {
    return [...this.byKey.values()].filter((record) => record.kind === kind);
  }

  get requests() {
    return this.all('trigger').map(({ payloads }) => payloads.content);
  }

  /** Each call, with how it ended. */
  get calls() {
    const ending = ({ key }) => this.all('outcome').find(({ parent }) => String(parent) === String(key));
    return this.all('action').map((action) => `${action.callId} ${ending(action)?.status ?? 'pending'}`);
  }

  /** From the request, or the gap, down to the call with this id. */
  chain(callId) {
    const steps = [this.all('action').findLast((action) => action.callId === callId)];
    while (steps[0]?.parent) steps.unshift(this.byKey.get(String(steps[0].parent)));
    const label = ({ kind, callId, agent, payloads }) =>
      kind === 'trigger' ? payloads.content : (callId ?? `${kind} ${agent ?? payloads.name}`);
    return steps.map((step) => (step ? label(step) : 'gap'));
  }
}

export const read = (files) => new Read().from(folderOf(files));

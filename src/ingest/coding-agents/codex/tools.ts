import type { Body } from '../../../model/entry.js';
import type { Json, JsonObject } from '../../../model/json.js';
import { parseJson } from '../../../model/json-text.js';
import { listIn, objectIn, parseOrNothing, textIn } from '../../fields.js';

type Status = Body<'outcome'>['status'];

/** Codex groups its own tools in these, differently from one model to the next. */
export const OWN_NAMESPACES = ['functions', 'collaboration', 'multi_agent_v1'];

/** The tools that run a command. Only their output is headed by how the command ended. */
const COMMANDS = new Set([
  ...['exec_command', 'write_stdin', 'shell', 'shell_command', 'local_shell', 'container.exec'],
  ...['apply_patch', 'exec', 'wait'],
]);

const REFUSALS = [
  /^(Command|Tool call) blocked by PreToolUse hook/,
  /^(exec command|patch) rejected/,
  /^user (rejected|cancelled) MCP tool call/,
  /^approval policy is \w+; reject command/,
  /^This action was rejected due to unacceptable risk/,
  /^(\w+ failed( for `.*`)?: )?(CreateProcess \{ message: ")?Rejected\(/s,
  /^`.*` rejected: /s,
];
const FAILURE =
  /^(\w+ failed( for `|: )|apply_patch verification failed|failed (to|in) |unsupported |execution error|err: )/;
const ABORTED = /^(Wall time.*\n)?aborted( by user.*)?$/;

/** The tool and arguments of a response item that is a call. */
export function callIn(item: JsonObject): { tool: string; input: Json | undefined } {
  const name = textIn(item.name) ?? String(item.type).replace(/_call$/, '');
  const namespace = textIn(item.namespace);
  const joiner = namespace?.startsWith('mcp__') ? '__' : '.';
  const tool = !namespace || OWN_NAMESPACES.includes(namespace) ? name : namespace.replace(/__$/, '') + joiner + name;
  // A custom tool takes text, such as a patch or a script.
  if (item.type === 'custom_tool_call') return { tool, input: { input: item.input } };
  return { tool, input: typeof item.arguments === 'string' ? parsed(item.arguments) : (item.arguments ?? item.action) };
}

/** What the model was shown: text, unless the tool returned more than that. */
export function shownOf(item: JsonObject): Json | undefined {
  const { output = item.tools } = item;
  if (!Array.isArray(output)) return textIn(objectIn(output).content) ?? output;
  const texts = output.map((block) => objectIn(block).text);
  return texts.every((text) => typeof text === 'string') ? texts.join('') : output;
}

/** How a call ended, as far as its output says. */
export function statusIn(tool: string | undefined, shown: Json | undefined): Status {
  const text = (typeof shown === 'string' ? shown : (textIn(objectIn(listIn(shown)[0]).text) ?? '')).trimEnd();
  const start = text.slice(0, 4096);
  if (REFUSALS.some((refusal) => refusal.test(start))) return 'denied';
  if (ABORTED.test(start)) return 'unknown';
  if (FAILURE.test(start)) return 'error';
  if (tool !== undefined && !COMMANDS.has(tool)) return 'ok';
  // What follows "Output:" is the command's own, and may say anything.
  const [header = ''] = start.split(/^Output:/m, 1);
  if (/^Script (failed|terminated)/.test(header)) return 'error';
  const inJson = text.startsWith('{') ? objectIn(objectIn(parseOrNothing(text)).metadata).exit_code : undefined;
  const code = inJson ?? /^(?:Exit code:|Process exited with code) (-?\d+)$/m.exec(header)?.[1];
  return code === undefined || Number(code) === 0 ? 'ok' : 'error';
}

/** How a call ended, if the event that Codex wrote at its end says. */
export function statusOfEvent({ status, exit_code, success, result, error }: JsonObject): Status | undefined {
  const { Ok, Err, isError } = objectIn(result);
  if (status === 'declined') return 'denied';
  if (status === 'failed' || success === false || Err || error || isError || objectIn(Ok).isError) return 'error';
  if (typeof exit_code === 'number') return exit_code === 0 ? 'ok' : 'error';
  return status === 'completed' || success === true || Ok ? 'ok' : undefined;
}

/** A call that a script made, which the transcript holds only as the event at its end. */
export function scriptedCallIn(event: JsonObject): { tool: string; input: Json | undefined; result: Json | undefined } {
  const { server, tool, arguments: input } = { ...event, ...objectIn(event.invocation) };
  if (textIn(server) && textIn(tool)) {
    return { tool: `mcp__${server}__${tool}`, input, result: event.result ?? event.error };
  }
  if (event.changes) return { tool: 'apply_patch', input: { changes: event.changes }, result: event.stdout };
  if (event.command) {
    // Codex runs the command as `SHELL -lc COMMAND`.
    const cmd = Array.isArray(event.command) ? event.command.at(-1) : event.command;
    return { tool: 'exec_command', input: { cmd }, result: event.aggregated_output };
  }
  const { type, id: _id, call_id: _callId, status: _status, ...rest } = event;
  return { tool: textIn(tool) ?? String(type), input: input ?? rest, result: undefined };
}

/** Arguments that are not JSON were still asked for. */
function parsed(json: string): Json {
  try {
    return parseJson(json) as Json;
  } catch {
    return { input: json };
  }
}

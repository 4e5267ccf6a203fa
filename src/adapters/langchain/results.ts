// A tool's result as the ledger holds it, and back again for a node that is resumed in another process.
import { isObject } from '../../model/json.js';

/** Under this key the record holds what is not plain data. Plain data that has the key is put under it too. */
const KEY = 'langchain';

interface Wrapped {
  readonly command?: object;
  readonly message?: { readonly status?: string };
  readonly list?: readonly unknown[];
  readonly value?: unknown;
}

interface Output {
  readonly lg_name?: string;
  readonly type?: string;
  readonly [field: string]: unknown;
}

/** A tool may return its failure as a message: alone, beside an artifact, or within a command. */
export function failureIn(result: unknown, depth = 4): string | undefined {
  if (typeof result !== 'object' || result === null || depth === 0) return undefined;
  const { type, role, status, content, lg_name: kind, update } = result as Output;
  if ((type ?? role) === 'tool' && status === 'error') {
    return typeof content === 'string' ? content : JSON.stringify(content);
  }
  const within = kind === 'Command' ? Object.values(update ?? {}) : Array.isArray(result) ? result : [];
  return within.map((each) => failureIn(each, depth - 1)).find((failure) => failure !== undefined);
}

export function recorded(result: unknown): unknown {
  if (Array.isArray(result) && result.some(isOutput)) return { [KEY]: { list: result.map(recorded) } };
  if (!isOutput(result)) return isObject(result) && KEY in result ? { [KEY]: { value: result } } : result;
  const { graph, update, goto, content, artifact, status, name, tool_call_id } = result;
  if (result.lg_name === 'Command') return { [KEY]: { command: { graph, update, goto } } };
  return { [KEY]: { message: { content, artifact, status, name, tool_call_id } } };
}

/** Whether the tool returned this. The record of a throw, or of a person's settlement, is never wrapped. */
export function wasReturned(record: unknown): boolean {
  return isObject(record) && isObject(record[KEY]);
}

/** The packages are optional, and loaded only for a tool that has returned one of their classes. */
export async function restored(record: unknown): Promise<unknown> {
  if (!wasReturned(record)) return record;
  const { command, message, list, value } = (record as Record<typeof KEY, Wrapped>)[KEY];
  if (command) return new (await import('@langchain/langgraph')).Command(command);
  if (message) return new (await import('@langchain/core/messages')).ToolMessage(message);
  return list ? Promise.all(list.map(restored)) : value;
}

function isOutput(value: unknown): value is Output {
  const output = value as Output | undefined;
  const isInstance = isObject(value) && Object.getPrototypeOf(value) !== Object.prototype;
  return isInstance && (output?.lg_name === 'Command' || output?.type === 'tool');
}

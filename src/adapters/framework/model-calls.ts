import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Scope } from '../../client/scope.js';
import type { Id } from '../../model/ids.js';

/** As a host reports it. A provider may leave any of it out, or spell it in its own way. */
export interface ReportedModelCall {
  readonly model: unknown;
  readonly temperature: unknown;
  readonly seed: unknown;
  readonly inputTokens: unknown;
  readonly outputTokens: unknown;
  readonly prompt: unknown;
  readonly output: unknown;
  readonly toolCalls: readonly { readonly id?: string; readonly tool?: string; readonly input?: unknown }[];
}

/** What is known here of a tool call that a model asked for. */
interface RequestedCall {
  readonly decision: Id | undefined;
  /** How often the model had made this very call before. Some providers give every call the same id. */
  readonly repeat: number;
  /** Until the gate is first asked, no earlier proposal of it can exist. */
  isNew: boolean;
}

// Forgetting an old call is safe: at worst it loses its link to the decision, or a repeat of it is refused.
const asked = new LRUCache<string, RequestedCall>({ max: 50_000 });
const repeats = new LRUCache<string, number>({ max: 50_000 });

/** Records the call as a decision, and remembers which tool calls it asked for, even if it could not be recorded. */
export async function recordModelCall(scope: Scope, call: ReportedModelCall): Promise<void> {
  const { model, temperature, seed, inputTokens, outputTokens, prompt, output, toolCalls } = call;
  let decision: { id: Id } | undefined;
  try {
    decision = await scope.decide({
      model: typeof model === 'string' && model !== '' ? model : undefined,
      temperature: Number.isFinite(temperature) ? Number(temperature) : undefined,
      seed: whole(seed),
      inputTokens: whole(inputTokens),
      outputTokens: whole(outputTokens),
      prompt,
      chosen: output,
    });
  } finally {
    for (const { id, tool, input } of toolCalls) {
      const same = keyOf(scope, id, tool, input);
      const repeat = repeats.get(same) ?? 0;
      repeats.set(same, repeat + 1);
      asked.set(keyOf(scope, id), { decision: decision?.id, repeat, isNew: true });
    }
  }
}

export function askedFor(scope: Scope, callId: string | undefined): RequestedCall | undefined {
  return callId === undefined ? undefined : asked.get(keyOf(scope, callId));
}

function keyOf({ id, agent }: Scope, ...parts: unknown[]): string {
  return hash('sha256', JSON.stringify([id, agent, ...parts]), 'base64url');
}

function whole(value: unknown): number | undefined {
  return Number.isSafeInteger(value) ? Number(value) : undefined;
}

import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Client } from '../../client/custody.js';
import type { Scope } from '../../client/scope.js';
import { messageOf } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';

/** As a host reports it. A provider may leave any of it out, or spell it in its own way. */
export interface ModelCall {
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
interface Asked {
  readonly decision: Id | undefined;
  /** How often the model had made this very call before. Some providers give every call the same id. */
  readonly repeat: number;
  /** Until the gate is first asked, no earlier proposal of it can exist. */
  isNew: boolean;
}

// To forget a call loses only its link to the decision, or has a repeat of it refused.
const asked = new LRUCache<string, Asked>({ max: 50_000 });
const repeats = new LRUCache<string, number>({ max: 50_000 });

/** It never throws: the model has answered, and any tool that it wants must still pass the gate. */
export async function recordModelCall(
  client: Client,
  place: () => Scope | Promise<Scope>,
  call: ModelCall,
): Promise<void> {
  try {
    const scope = await place();
    let decision: Id | undefined;
    try {
      decision = await decide(scope, call);
    } finally {
      noteToolCalls(scope, decision, call);
    }
  } catch (error) {
    client.session.warn(`A model call was not recorded. ${messageOf(error)}`);
  }
}

export function askedFor(scope: Scope, callId: string | undefined): Asked | undefined {
  return callId === undefined ? undefined : asked.get(keyOf(scope, callId));
}

async function decide(
  scope: Scope,
  { model, temperature, seed, inputTokens, outputTokens, prompt, output }: ModelCall,
): Promise<Id> {
  const { id } = await scope.decide({
    model: typeof model === 'string' && model !== '' ? model : undefined,
    temperature: Number.isFinite(temperature) ? Number(temperature) : undefined,
    seed: whole(seed),
    inputTokens: whole(inputTokens),
    outputTokens: whole(outputTokens),
    prompt,
    chosen: output,
  });
  return id;
}

function noteToolCalls(scope: Scope, decision: Id | undefined, { toolCalls }: ModelCall): void {
  for (const { id, tool, input } of toolCalls) {
    const same = keyOf(scope, id, tool, input);
    const repeat = repeats.get(same) ?? 0;
    repeats.set(same, repeat + 1);
    asked.set(keyOf(scope, id), { decision, repeat, isNew: true });
  }
}

function keyOf({ id, agent }: Scope, ...parts: unknown[]): string {
  return hash('sha256', JSON.stringify([id, agent, ...parts]), 'base64url');
}

function whole(value: unknown): number | undefined {
  return Number.isSafeInteger(value) ? Number(value) : undefined;
}

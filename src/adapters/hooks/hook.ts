// Both hosts let a call run unless its hook exits with 2 in time, and Codex also wants a reason on standard error.
// So every way out of here but an admission is that one. An admission prints nothing: the host's own permissions
// then decide as they would have.

import { setTimeout as sleep } from 'node:timers/promises';
import { objectIn } from '../../ingest/fields.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { parseJson } from '../../model/json-text.js';
import { leftOut, mayBeDueTo } from '../../model/left-out.js';
import { inMebibytes, limits } from '../../model/limits.js';
import type { HookAnswer, HookRequest } from '../../operations/hooks.js';
import { deniedInWords, unknownOutcomeAdvice } from '../framework/refusal.js';

export const HOSTS = ['claude-code', 'codex'] as const;
export type HostName = (typeof HOSTS)[number];

/** With the time for an answer, it is within the 60 seconds that older hosts give a hook. */
export const DEFAULT_WAIT_MS = 30_000;
/** Claude Code gives the hook of a prompt 30 seconds. */
const ANSWER_MS = 10_000;
const POLL_MS = 250;

/** After these, an exit with 2 would make the agent go on working. */
const STOPS = new Set<unknown>(['Stop', 'SubagentStop']);
const RESULTS = new Set<unknown>(['PostToolUse', 'PostToolUseFailure']);

const UNANSWERED = {
  approval:
    'It was not approved in time, and is withdrawn. If it is made again, `custody approvals` lists it meanwhile.',
  committer: 'No committer took it in time, so it is withdrawn. A person must check that one is running.',
};
/** A change to the contract never widens a grant, and a call of a declared tool outside its grant suspends that grant. */
const TO_DECLARE = ' To allow it, a person must add it to the contract, and start the agent under a new grant.';

export type SendEvent = (request: HookRequest) => Promise<HookAnswer>;

export interface Hooking {
  readonly input: AsyncIterable<Uint8Array>;
  readonly send: SendEvent;
  /** How long a held call waits for a person. */
  readonly waitMs: number;
  /** Aborts when the host gives up on the hook. */
  readonly stop: AbortSignal;
}

export interface HookExit {
  readonly status: 0 | 1 | 2;
  readonly reason?: string;
}

/** Acts on one event of the host. It never throws. */
export async function hook(name: HostName, hooking: Hooking): Promise<HookExit> {
  let event: JsonObject = {};
  try {
    event = await inTime(readEvent(hooking.input), 'The host sent no whole event');
    const { host } = await (name === 'codex' ? import('./codex.js') : import('./claude-code.js'));
    const request = host.requestFor(event);
    if (!request) return { status: 0 };
    const answer = await answerTo(request, hooking);
    const reason = refusalIn(request, answer) ?? warningAfter(event, answer);
    return reason ? { status: 2, reason } : { status: 0 };
  } catch (error) {
    const kind = event.hook_event_name;
    const cause = messageOf(error);
    if (STOPS.has(kind)) return { status: 1, reason: `Custody did not record the reply. ${cause}` };
    if (RESULTS.has(kind))
      return {
        status: 2,
        reason: `The tool ran, so do not repeat it, but Custody did not record its result. ${cause}`,
      };
    const stops = kind === undefined || kind === 'PreToolUse' || kind === 'UserPromptSubmit';
    return {
      status: 2,
      reason: `${stops ? 'Custody gave no verdict, so nothing was run' : 'Custody did not record this'}. ${cause}`,
    };
  }
}

async function readEvent(input: AsyncIterable<Uint8Array>): Promise<JsonObject> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of input) {
    bytes += chunk.length;
    // More than can be recorded, so that a call's outcome can be read from beside a result that is too large.
    if (bytes > limits.documentBytes) {
      throw new CustodyError('limit-exceeded', `The event is larger than ${inMebibytes(limits.documentBytes)}.`);
    }
    chunks.push(chunk);
  }
  return objectIn(parseJson(new TextDecoder().decode(Buffer.concat(chunks))));
}

async function answerTo(request: HookRequest, { send, waitMs, stop }: Hooking): Promise<HookAnswer> {
  const ask = (event: HookRequest['event'], args?: unknown): Promise<HookAnswer> =>
    inTime(send({ ...request, event, arguments: args }), 'No answer came');
  const end = performance.now() + waitMs;
  let answer = await ask(request.event, request.arguments).catch((error) => ask(withoutResults(request.event, error)));
  if (answer.status !== 'pending' || request.event.type !== 'call') return answer;
  const waiting = { type: 'wait', call: request.event.call, action: answer.id } as const;
  while (answer.status === 'pending' && performance.now() < end && !stop.aborted) {
    await sleep(POLL_MS);
    answer = await ask(waiting).catch((error) => {
      if (error.code !== 'unavailable' && error.code !== 'overloaded') throw error;
      return answer;
    });
  }
  if (answer.status !== 'pending') return answer;
  // The host never comes back for this call, so nobody should be asked to approve it.
  const last = await ask({ ...waiting, givesUp: true });
  if (last.status !== 'denied' || last.reason !== 'proposal-expired') return last;
  return { ...last, message: `${answer.message} ${UNANSWERED[answer.waitsFor]}` };
}

/** The event to send instead of one that failed. It throws the error again unless a result may have been its cause. */
function withoutResults(event: HookRequest['event'], error: unknown): HookRequest['event'] {
  if (!('endings' in event)) throw error;
  const results = event.endings.flatMap(({ result }) => (result === undefined ? [] : [result]));
  if (results.length === 0 || !mayBeDueTo(results, error)) throw error;
  const endings = event.endings.map((ending) => ({ ...ending, result: leftOut(error) }));
  return { ...event, endings };
}

function refusalIn({ event }: HookRequest, answer: HookAnswer): string | undefined {
  if (event.type !== 'call' && (event.type !== 'prompt' || answer.status === 'recorded')) return undefined;
  switch (answer.status) {
    case 'admitted':
      return undefined;
    case 'denied': {
      const advice = answer.reason === 'undeclared-tool' ? TO_DECLARE : '';
      return deniedInWords({ ...answer, message: answer.message + advice });
    }
    case 'ok':
    case 'error':
    case 'unknown': {
      const result = JSON.stringify(answer.result ?? null);
      return `The committer ran this instead, so do not repeat it. It ended as "${answer.status}": ${result}`;
    }
    case 'pending':
      return `The committer is running this as action ${answer.id}. Do not repeat it.`;
    default:
      return 'Custody gave no verdict, so nothing was run.';
  }
}

/** Claude Code shows this beside the failure, where it may tell the model to try again. Codex has no such event. */
function warningAfter(event: JsonObject, answer: HookAnswer): string | undefined {
  if (event.hook_event_name !== 'PostToolUseFailure' || answer.status !== 'unknown') return undefined;
  return unknownOutcomeAdvice(answer.id);
}

async function inTime<T>(work: Promise<T>, otherwise: string): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    const error = new CustodyError('unavailable', `${otherwise} in ${ANSWER_MS / 1000} seconds.`);
    timer = setTimeout(reject, ANSWER_MS, error);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

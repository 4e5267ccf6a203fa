import { messageOf } from '../../model/errors.js';
import { Governor } from './governor.js';
import type { CallContext, CallEvent, PluginApi, PromptEvent, TurnContext, TurnEnd, TurnEvent } from './host.js';
import { hookTimeoutMs, PLUGIN_ID, settingsIn } from './settings.js';

/** A turn waits for the server and for a spawn's key, never for a person. */
const LONGEST_TURN_WAIT_MS = 60_000;

/** The plugin that OpenClaw loads. */
export default {
  id: PLUGIN_ID as string,
  name: 'Custody',
  /** It never throws, since OpenClaw would carry on without the plugin. */
  register(api: PluginApi): void {
    const governor = governorOrFault(api);
    const stopping = new AbortController();
    const turnMs = Math.min(hookTimeoutMs(api.config, 'before_agent_run'), LONGEST_TURN_WAIT_MS);
    const callMs = hookTimeoutMs(api.config, 'before_tool_call');

    /** Gives the reason for a no, or nothing for a yes. */
    async function refusal(
      timeoutMs: number,
      cancelled: AbortSignal | undefined,
      ask: (governor: Governor, signal: AbortSignal) => Promise<void>,
    ): Promise<string | undefined> {
      try {
        if (!(governor instanceof Governor)) throw governor;
        await beforeTimeout(timeoutMs, [stopping.signal, cancelled], (signal) => ask(governor, signal));
        return undefined;
      } catch (error) {
        const reason = `Blocked by Custody. ${messageOf(error)}`;
        api.logger.warn(reason);
        return reason;
      }
    }

    async function beforeTurn(event: TurnEvent, context: TurnContext): Promise<object> {
      const reason = await refusal(turnMs, undefined, (ready) => ready.beginTurn(event, context));
      return reason ? { outcome: 'block', reason, message: reason } : { outcome: 'pass' };
    }

    async function beforeCall(event: CallEvent, { abortSignal }: CallContext): Promise<object | undefined> {
      const blockReason = await refusal(callMs, abortSignal, (ready, signal) => ready.beginCall(event, signal));
      return blockReason ? { block: true, blockReason } : undefined;
    }

    api.on('before_agent_run', beforeTurn, { timeoutMs: turnMs });
    api.on('before_tool_call', beforeCall, { timeoutMs: callMs });
    api.on('gateway_stop', () => stopping.abort());
    if (governor instanceof Governor) observe(api, governor);
  },
};

function governorOrFault(api: PluginApi): Governor | Error {
  try {
    const warn = (message: string): void => api.logger.warn(`Custody: ${message}`);
    return new Governor(settingsIn(api.pluginConfig), api.runtime.state.resolveStateDir(), warn);
  } catch (error) {
    api.logger.error(`Custody will block every turn. ${messageOf(error)}`);
    return new Error(messageOf(error));
  }
}

function observe(api: PluginApi, governor: Governor): void {
  api.on('before_prompt_build', (event: PromptEvent, context: TurnContext) => governor.expectTurn(event, context));
  api.on('llm_input', ({ systemPrompt }: TurnEvent, { runId }: TurnContext) =>
    governor
      .beginExpected(runId, systemPrompt)
      .catch((error) => api.logger.warn(`Custody will block every call of this turn. ${messageOf(error)}`)),
  );
  api.on('before_message_write', ({ message }: { message: unknown }, { sessionKey }: TurnContext) =>
    governor.hear(message, sessionKey),
  );
  api.on('after_tool_call', (event: CallEvent) => governor.endCall(event));
  api.on('agent_end', (event: TurnEnd, context: TurnContext) => governor.endTurn(event, context));
}

/** What is left of the host's time limit for the plugin's answer to reach it. */
const MARGIN_MS = 5000;

/**
 * Gives the work a signal that aborts shortly before the host would stop waiting, or as soon as one of `others` does.
 * It then fails at once, whatever the work is waiting for: a hook that hangs holds the gateway's shutdown up.
 */
async function beforeTimeout<T>(
  timeoutMs: number,
  others: readonly (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const waitMs = timeoutMs - Math.min(MARGIN_MS, timeoutMs / 5);
  const stop = new AbortController();
  const late = new Error(`No approval or answer came in ${Math.round(waitMs / 100) / 10} seconds.`);
  const timer = setTimeout(() => stop.abort(late), waitMs);
  const cancel = (): void => stop.abort(new Error('OpenClaw stopped waiting.'));
  const stopped = new Promise<never>((_, reject) =>
    stop.signal.addEventListener('abort', () => reject(stop.signal.reason)),
  );
  for (const other of others) other?.addEventListener('abort', cancel);
  if (others.some((other) => other?.aborted)) cancel();
  try {
    return await Promise.race([stopped, work(stop.signal)]);
  } finally {
    clearTimeout(timer);
    for (const other of others) other?.removeEventListener('abort', cancel);
  }
}

import { unlessDenied } from '../../client/denied-error.js';
import type { GatedCall } from '../../client/gated-call.js';
import type { ClientSession } from '../../client/scope.js';
import type { FinalAnswer } from '../../client/waiting.js';
import { objectIn } from '../../ingest/fields.js';
import { sourceOf } from '../../ingest/openclaw/keys.js';
import { detailsOf, shownOf, statusOf } from '../../ingest/openclaw/results.js';
import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { canonicalJson, exactJson, type Json, type JsonObject, nearestJson } from '../../model/json.js';
import { fileUnder } from '../../model/lists.js';
import { proposeHostedAction, reportChangedArguments, withdrawAction } from '../../operations/hosted.js';
import type { GatewayState } from './authority.js';
import type { CallEvent } from './host.js';
import type { LiveTurn } from './turn.js';

/** It only finds a deferred tool and calls it, and that call comes through the hook too. */
const WRAPPER = 'tool_call';

interface HookedCall {
  /** The action's id, and the call's in the transcript. */
  readonly id: Id;
  readonly sourceId: string;
  isEmptyWrapper?: boolean;
  /** Set once it is admitted. */
  admitted?: { readonly gated: GatedCall; readonly judged: Json };
  onEnd?: (details: JsonObject) => void;
}

/** Gates the tool calls of one turn, and reports how they end. */
export class TurnCalls {
  readonly #turn: LiveTurn;
  readonly #session: ClientSession;
  readonly #gateway: GatewayState;
  /** By OpenClaw's id, oldest first: calls that run together may share one. */
  readonly #open = new Map<string, HookedCall[]>();

  constructor(turn: LiveTurn, session: ClientSession, gateway: GatewayState) {
    this.#turn = turn;
    this.#session = session;
    this.#gateway = gateway;
  }

  /** It returns only if the call may run. Once `signal` has aborted, the host has been told no. */
  async admit({ toolName, params, toolCallId }: CallEvent, signal: AbortSignal): Promise<void> {
    if (!toolCallId) throw new CustodyError('invalid-input', 'OpenClaw gave this call no id.');
    const call = this.#identify(toolCallId);
    call.isEmptyWrapper = toolName === WRAPPER;
    if (call.isEmptyWrapper) return;
    const args = exactJson(params, 'arguments');
    const { party } = this.#turn;
    const { scope } = party.grant;
    const source = sourceOf({ agent: scope.agent, key: party.session }, call.sourceId);
    const proposal = { id: call.id, tool: toolName, arguments: args, causes: await this.#turn.causes(), source };
    const gated = scope.gatedCall(call.id, () => scope.send(proposeHostedAction, proposal));
    const answer = unlessDenied(await this.#answer(gated, toolName, signal));
    if (answer.status !== 'admitted') {
      const result = JSON.stringify(answer.result ?? null);
      throw new CustodyError('conflict', `The committer ran it instead, and it ended as "${answer.status}": ${result}`);
    }
    call.admitted = { gated, judged: args };
    const { spawns, messages } = this.#gateway;
    if (toolName === 'sessions_spawn') call.onEnd = spawns.begin({ from: party.grant.route, action: call.id }, args);
    if (toolName === 'sessions_send')
      call.onEnd = messages.send(call.id, { session: party.session, grant: party.grant }, args);
  }

  async finish({ params, toolCallId = '', result, error }: CallEvent): Promise<void> {
    const call = this.#close(toolCallId);
    if (!call?.admitted) return;
    const {
      id: action,
      admitted: { gated, judged },
    } = call;
    const { scope } = this.#turn.party.grant;
    const given = objectIn(result);
    const ended = statusOf({ details: given.details, isError: given.isError === true || error !== undefined });
    const outcome = {
      status: ended === 'denied' ? 'error' : ended,
      noEffect: ended === 'denied',
      result: given.content ? shownOf(given) : (result ?? error),
    };
    const recorded = this.#turn.record(`The end of action ${action}`, async () => {
      await gated.report(outcome);
      const ran = nearestJson(params, 'arguments');
      if (ended === 'denied' || canonicalJson(ran) === canonicalJson(judged)) return;
      this.#session.warn(
        `Action ${action} ran with other arguments than were judged. Another plugin may rewrite them.`,
      );
      await this.#session.transport.call(reportChangedArguments, { action, arguments: ran }, scope.token);
    });
    call.onEnd?.(detailsOf(given));
    await recorded;
  }

  /** A spawn whose end never comes must not keep other turns waiting. */
  abandon(): void {
    for (const call of [...this.#open.values()].flat()) call.onEnd?.({});
  }

  /** OpenClaw never comes back for a call that it stopped waiting for, so nobody should be asked to approve that one. */
  async #answer(gated: GatedCall, tool: string, signal: AbortSignal): Promise<FinalAnswer> {
    const answer = await gated.ask(signal);
    if (answer.status !== 'pending') return answer;
    this.#session.warn(`"${tool}" waits. ${answer.message} Answer with \`custody approve ${gated.id}\`.`);
    try {
      return (await gated.wait(answer, signal)) as FinalAnswer;
    } catch (error) {
      await this.#turn.record(`The withdrawal of action ${gated.id}`, () =>
        this.#session.transport.call(withdrawAction, { action: gated.id }, this.#turn.party.grant.scope.token),
      );
      throw error;
    }
  }

  /** The call inside a wrapper takes the wrapper's ids, which are all that the model and the transcript know it by. */
  #identify(callId: string): HookedCall {
    const wrapper = [...this.#open.values()]
      .flat()
      .find(({ isEmptyWrapper, sourceId }) => isEmptyWrapper && callId.startsWith(nestedPrefix(sourceId)));
    if (wrapper) wrapper.isEmptyWrapper = false;
    const call = { id: wrapper?.id ?? this.#turn.nextCall(callId), sourceId: wrapper?.sourceId ?? callId };
    fileUnder(this.#open, callId, call);
    return call;
  }

  #close(callId: string): HookedCall | undefined {
    const [call, ...later] = this.#open.get(callId) ?? [];
    if (later.length > 0) this.#open.set(callId, later);
    else this.#open.delete(callId);
    // OpenClaw refused it before asking. The transcript still counts it.
    if (!call) this.#turn.nextCall(callId);
    return call;
  }
}

/** How OpenClaw starts the id of a call that another makes. */
function nestedPrefix(outerId: string): string {
  return `tool_search_code:${outerId
    .trim()
    .replace(/[^\w.:-]+/g, '_')
    .slice(0, 120)}:`;
}

import { unlessDenied } from '../../client/denied-error.js';
import type { Scope, Session } from '../../client/scope.js';
import { objectIn } from '../../ingest/openclaw/fields.js';
import { sourceOf } from '../../ingest/openclaw/keys.js';
import { detailsOf, shownOf, statusOf } from '../../ingest/openclaw/results.js';
import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { canonicalJson, exactJson, type Json, type JsonObject, nearestJson } from '../../model/json.js';
import { proposeHostedAction, reportChangedArguments, withdrawAction } from '../../operations/hosted.js';
import type { CallEvent } from './host.js';
import type { Records } from './seating.js';
import type { Turn } from './turn.js';

/** It only finds a deferred tool and calls it, and that call comes through the hook too. */
const WRAPPER = 'tool_call';

interface Call {
  /** The action's id, and the call's in the transcript. */
  readonly id: Id;
  readonly sourceId: string;
  isEmptyWrapper?: boolean;
  /** Set once it is admitted. */
  judged?: Json;
  onEnd?: (details: JsonObject) => void;
}

/** Gates the tool calls of one turn, and reports how they end. */
export class Calls {
  readonly #turn: Turn;
  readonly #session: Session;
  readonly #records: Records;
  /** By OpenClaw's id, oldest first: calls that run together may share one. */
  readonly #open = new Map<string, Call[]>();

  constructor(turn: Turn, session: Session, records: Records) {
    this.#turn = turn;
    this.#session = session;
    this.#records = records;
  }

  /** It returns only if the call may run. Once `signal` has aborted, the host has been told no. */
  async admit({ toolName, params, toolCallId }: CallEvent, signal: AbortSignal): Promise<void> {
    if (!toolCallId) throw new CustodyError('invalid-input', 'OpenClaw gave this call no id.');
    const call = this.#identify(toolCallId);
    call.isEmptyWrapper = toolName === WRAPPER;
    if (call.isEmptyWrapper) return;
    const args = exactJson(params, 'arguments');
    const answer = unlessDenied(await this.#ask(call, toolName, args, signal));
    if (answer.status !== 'admitted') {
      const result = JSON.stringify(answer.result ?? null);
      throw new CustodyError('conflict', `The committer ran it instead, and it ended as "${answer.status}": ${result}`);
    }
    const { party } = this.#turn;
    if (signal.aborted) {
      await party.place.scope.finish({
        action: call.id,
        status: 'error',
        result: 'It was admitted too late, and never ran.',
      });
      throw signal.reason;
    }
    call.judged = args;
    const { spawns, messages } = this.#records;
    if (toolName === 'sessions_spawn') call.onEnd = spawns.begin({ from: party.place.route, action: call.id }, args);
    if (toolName === 'sessions_send')
      call.onEnd = messages.send(call.id, { session: party.session, place: party.place }, args);
  }

  async finish({ params, toolCallId = '', result, error }: CallEvent): Promise<void> {
    const call = this.#close(toolCallId);
    if (call?.judged === undefined) return;
    const { id: action, judged } = call;
    const { scope } = this.#turn.party.place;
    const given = objectIn(result);
    const ended = statusOf({ details: given.details, isError: given.isError === true || error !== undefined });
    const outcome = {
      action,
      status: ended === 'denied' ? 'error' : ended,
      result: given.content ? shownOf(given) : (result ?? error),
    };
    const recorded = this.#turn.record(`The end of action ${action}`, async () => {
      await scope.finish(outcome);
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

  async #ask({ id, sourceId }: Call, tool: string, args: Json, signal: AbortSignal): ReturnType<Scope['ask']> {
    const { place, session } = this.#turn.party;
    const causes = await this.#turn.causes();
    signal.throwIfAborted();
    const source = sourceOf({ agent: place.scope.agent, key: session }, sourceId);
    const answer = await place.scope.send(proposeHostedAction, { id, tool, arguments: args, causes, source });
    if (answer.status !== 'pending') return answer;
    this.#session.warn(`"${tool}" waits. ${answer.message} Answer with \`custody approve ${id}\`.`);
    try {
      return await place.scope.ask(tool, args, { id, signal });
    } catch (error) {
      await this.#turn.record(`The withdrawal of action ${id}`, () =>
        this.#session.transport.call(withdrawAction, { action: id }, place.scope.token),
      );
      throw error;
    }
  }

  /** The call inside a wrapper takes the wrapper's ids, which are all that the model and the transcript know it by. */
  #identify(callId: string): Call {
    const wrapper = [...this.#open.values()]
      .flat()
      .find(({ isEmptyWrapper, sourceId }) => isEmptyWrapper && callId.startsWith(nestedPrefix(sourceId)));
    if (wrapper) wrapper.isEmptyWrapper = false;
    const call = { id: wrapper?.id ?? this.#turn.nextCall(callId), sourceId: wrapper?.sourceId ?? callId };
    this.#open.set(callId, [...(this.#open.get(callId) ?? []), call]);
    return call;
  }

  #close(callId: string): Call | undefined {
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

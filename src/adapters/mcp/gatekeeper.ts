import type { GatedCall } from '../../client/gated-call.js';
import type { ClientSession, Scope } from '../../client/scope.js';
import type { FinalAnswer } from '../../client/waiting.js';
import { objectIn } from '../../ingest/fields.js';
import { messageOf } from '../../model/errors.js';
import { newId } from '../../model/ids.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { proposeRead } from '../../operations/reads.js';
import { whoAmI } from '../../operations/runs.js';
import { denial, Refusal, unknownOutcomeAdvice } from '../framework/refusal.js';
import { committed } from './committed.js';
import { type ListedTools, noteListed } from './listed-tools.js';
import {
  CODES,
  failure,
  isId,
  lookalikeKey,
  META,
  type Message,
  metaOf,
  notification,
  PROGRESS,
  paramsOf,
  withParams,
} from './messages.js';
import { Questions, refuseInexact, withAnswers } from './questions.js';
import { outcomeOfAnswer, refusal, withAdvice } from './results.js';
import { RunningCall } from './running-call.js';
import { Tasks } from './tasks.js';
import { inexactNumberIn, unmarked } from './wire.js';
import type { Requester, ServerQuestion, WrappedServer } from './wrapped-server.js';

/** The fields by which a request carries the answers to a server's questions. */
const RETRY_FIELDS = ['inputResponses', 'requestState'];

const HEARTBEAT_MS = 1000;
/** Progress must rise, so the wait counts in steps that stay below whatever the server reports afterwards. */
const HEARTBEATS_PER_UNIT = 1e9;

export interface GatedRequester extends Requester {
  /** Told when the call begins to wait for a person or for the committer, and when that wait is over. */
  readonly onHeld: (isHeld: boolean) => void;
}

/** Answers a client's requests within one run: it gates calls, records reads, narrows lists and passes on the rest. */
export class Gatekeeper {
  readonly scope: Scope;
  readonly #session: ClientSession;
  readonly #server: WrappedServer;
  readonly #tools: ListedTools;
  readonly #questions = new Questions();
  /** By the request that the server was sent. */
  readonly #running = new WeakMap<Message, { readonly call: RunningCall; readonly requester: GatedRequester }>();
  readonly tasks = new Tasks();

  constructor(session: ClientSession, scope: Scope, server: WrappedServer, tools: ListedTools) {
    this.scope = scope;
    this.#session = session;
    this.#server = server;
    this.#tools = tools;
  }

  /** It throws only if the request was not passed on. */
  async answer(request: Message, requester: GatedRequester): Promise<Message> {
    try {
      if (request.method === 'tools/call') return await this.#call(request, requester);
      if (request.method === 'resources/read') return await this.#read(request, requester);
      if (request.method === 'tasks/update') await this.#admitUpdate(request, requester);
    } catch (error) {
      if (error instanceof Refusal) return refusal(request, error.message);
      throw error;
    }
    const answer = await passOn(this.#server, request, requester);
    if (request.method === 'tools/list') return this.#narrowList(answer);
    await this.tasks.observe(request, answer);
    return answer;
  }

  /** Passes on the client's answer to a request of the server's. A form that the gate refuses is cancelled instead. */
  async relayAnswer(answer: Message): Promise<void> {
    const asked = this.#server.takeQuestion(answer);
    if (!asked) return this.#session.warn('An answer to no open request of the MCP server was dropped.');
    try {
      await this.#admitForm(asked, objectIn(answer.result));
      this.#server.tell(answer);
    } catch (error) {
      const words = `The answer to the server's question was withheld. ${messageOf(error)}`;
      this.#session.warn(words);
      for (const request of asked.about) this.#running.get(request)?.call.refusals.push(words);
      this.#server.tell({ jsonrpc: '2.0', id: answer.id, result: { action: 'cancel' } });
    }
  }

  async #call(given: Message, requester: GatedRequester): Promise<Message> {
    const params = paramsOf(given);
    const { name } = params;
    const own = params.arguments ?? {};
    if (typeof name !== 'string' || !isObject(own) || lookalikeKey(params, ['name', 'arguments', ...RETRY_FIELDS])) {
      return failure(given.id, CODES.invalidParams, 'A tool call needs one "name", and one object as "arguments".');
    }
    const request = withParams(given, { arguments: own });
    const earlier = this.#questions.take(request);
    let verdict: FinalAnswer | undefined;
    try {
      const args = earlier ? withAnswers(earlier.args, earlier.asked, objectIn(params.inputResponses)) : own;
      refuseInexact([name, args]);
      // Only asking uses an approval up, and the asking stops when the client leaves. So its retry can rejoin the call.
      const { call } = this.scope.prepare(name, args, { rejoin: true, causes: earlier && [earlier.action] });
      verdict = await this.#verdict(call, requester.signal, { request, requester });
      if (verdict.status !== 'admitted') return await this.#notRun(request, verdict);
      const answer = await this.#run(new RunningCall(this.scope, call, name, args), request, requester);
      const { resultType, inputRequests, requestState } = objectIn(answer.result);
      if (resultType === 'input_required') {
        const asked = { ...earlier?.asked, ...objectIn(inputRequests) };
        this.#questions.keep(request, requestState, { action: call.id, args, asked });
      }
      return answer;
    } finally {
      if (earlier && verdict?.status !== 'admitted') this.#questions.keep(request, params.requestState, earlier);
    }
  }

  async #read(request: Message, requester: GatedRequester): Promise<Message> {
    const { uri, inputResponses: answers } = paramsOf(request);
    if (typeof uri !== 'string' || inexactNumberIn(uri) || lookalikeKey(paramsOf(request), ['uri', ...RETRY_FIELDS])) {
      return failure(request.id, CODES.invalidParams, 'A read needs one "uri".');
    }
    const read = { id: newId(), uri, inputResponses: answers && unmarked(answers) };
    const call = this.scope.gatedCall(read.id, () => this.scope.send(proposeRead, read));
    const verdict = await this.#verdict(call, requester.signal, { request, requester });
    if (verdict.status !== 'admitted') return this.#notRun(request, verdict);
    const answer = await this.#server.ask(request, requester).catch(noAnswer);
    if (typeof answer === 'string') await call.report({ status: 'unknown', result: answer });
    else await call.report(outcomeOfAnswer(answer));
    return typeof answer === 'string' ? refusal(request, answer) : answer;
  }

  /** Before protocol 2026-07-28, a server asks for a form while it has the call. A bare yes or no carries no data. */
  async #admitForm({ question, about }: ServerQuestion, answer: JsonObject): Promise<void> {
    if (question.method !== 'elicitation/create') return;
    if (Object.keys(objectIn(answer.content)).length === 0 && !lookalikeKey(answer, ['content'])) return;
    const task = this.tasks.callOf(objectIn(metaOf(question)[META.task]).taskId);
    const [request, ...others] = task ? [] : about.filter((each) => this.#running.has(each));
    if (others.length > 0) throw new Refusal('Custody cannot tell which call it was for. Make one call at a time.');
    const running = request && this.#running.get(request);
    const key = String(question.id);
    await (task ?? running?.call)?.admitAnswers({ [key]: question }, { [key]: answer }, (next, signal) =>
      this.#verdict(next, signal, running && { request, requester: running.requester }),
    );
  }

  async #admitUpdate(request: Message, requester: GatedRequester): Promise<void> {
    const params = paramsOf(request);
    const call = this.tasks.callOf(params.taskId);
    if (!call || !isObject(params.inputResponses) || lookalikeKey(params, ['taskId', ...RETRY_FIELDS])) {
      throw new Refusal('An update needs "inputResponses", for a task that was started on this connection.');
    }
    await call.admitAnswers(call.asked, params.inputResponses, (next, ended) =>
      this.#verdict(next, AbortSignal.any([ended, requester.signal]), { request, requester }),
    );
  }

  /** Asks the gate, and keeps the client that is waiting informed while the call is held. */
  async #verdict(
    call: GatedCall,
    signal: AbortSignal,
    waiting: { readonly request: Message; readonly requester: GatedRequester } | undefined,
  ): Promise<FinalAnswer> {
    let heartbeat: NodeJS.Timeout | undefined;
    try {
      return await call.answer(signal, ({ id, message }) => {
        const tool = waiting && paramsOf(waiting.request).name;
        this.#session.warn(`${tool ? `The call of "${tool}"` : 'A call'} is held as action ${id}. ${message}`);
        if (!waiting) return;
        heartbeat = startHeartbeat(
          waiting.request,
          `Custody is holding this call as action ${id}. ${message}`,
          waiting.requester,
        );
        waiting.requester.onHeld(true);
      });
    } finally {
      clearInterval(heartbeat);
      waiting?.requester.onHeld(false);
    }
  }

  async #notRun(request: Message, verdict: Exclude<FinalAnswer, { status: 'admitted' }>): Promise<Message> {
    if (verdict.status === 'denied') return refusal(request, denial(verdict).message);
    if (verdict.status === 'unknown') {
      return refusal(request, `The committer cannot tell how it ended. ${unknownOutcomeAdvice(verdict.id)}`);
    }
    return committed(request, verdict, this.#tools.get(paramsOf(request).name)?.outputSchema);
  }

  async #run(call: RunningCall, request: Message, requester: GatedRequester): Promise<Message> {
    this.#running.set(request, { call, requester });
    const answer = await this.#server.ask(request, requester).catch(noAnswer);
    if (typeof answer === 'string') {
      await call.report({ status: 'unknown', result: answer });
      return refusal(request, `${answer} ${unknownOutcomeAdvice(call.action)}`);
    }
    if (this.tasks.adopt(call, request, answer)) return answer;
    const status = await call.report(outcomeOfAnswer(answer));
    const advice = [...call.refusals, ...(status === 'unknown' ? [unknownOutcomeAdvice(call.action)] : [])];
    return advice.length > 0 ? withAdvice(answer, advice.join(' ')) : answer;
  }

  async #narrowList(answer: Message): Promise<Message> {
    const { result } = answer;
    if (!isObject(result) || !Array.isArray(result.tools)) return answer;
    // Asked each time, since a change of contract narrows a grant.
    const { tools: granted } = await this.#session.transport.call(whoAmI, {}, this.scope.token);
    const names = granted && new Set<unknown>(granted);
    const tools = result.tools.filter((tool) => names?.has(objectIn(tool).name) ?? true);
    noteListed(this.#tools, tools);
    // The list is now this grant's own, and no shared cache may serve it to another.
    return { ...answer, result: { ...result, tools, cacheScope: result.cacheScope && 'private' } };
  }
}

export function passOn(server: WrappedServer, request: Message, requester: Requester): Promise<Message> {
  return server.ask(request, requester).catch((error) => failure(request.id, CODES.internalError, noAnswer(error)));
}

function noAnswer(error: unknown): string {
  return `The MCP server did not answer. ${messageOf(error).replace(/\.?$/, '.')}`;
}

/** A client that gave a progress token can restart its timeout on each of these. */
function startHeartbeat(request: Message, message: string, { send }: Requester): NodeJS.Timeout | undefined {
  const { progressToken } = metaOf(request);
  if (!isId(progressToken)) return undefined;
  let beats = 0;
  const beat = (): void =>
    send(notification(PROGRESS, { progressToken, progress: beats++ / HEARTBEATS_PER_UNIT, message }));
  beat();
  return setInterval(beat, HEARTBEAT_MS);
}

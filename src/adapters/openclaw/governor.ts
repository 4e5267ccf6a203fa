import { LRUCache } from 'lru-cache';
import { overHttp } from '../../client/http.js';
import { type ClientSession, sessionOver } from '../../client/scope.js';
import { objectIn } from '../../ingest/fields.js';
import { CustodyError } from '../../model/errors.js';
import { authorityOf, type GatewayState } from './authority.js';
import { TurnCalls } from './calls.js';
import { Grants } from './grants.js';
import type { CallEvent, PromptEvent, TurnContext, TurnEnd, TurnEvent } from './host.js';
import { Messages } from './messages.js';
import { PLUGIN_ID, type PluginSettings } from './settings.js';
import { idsIn, Spawns } from './spawns.js';
import { LiveTurn } from './turn.js';

/** A turn is kept after its end, since OpenClaw may start it again. */
const REMEMBERED_TURNS = 2000;

/** A turn whose prompt has been built, and that has not come through `before_agent_run`. */
interface ExpectedTurn {
  readonly prompt: string;
  readonly context: TurnContext;
  /** If it rejects, each of the turn's calls is told why. */
  beginning?: Promise<void>;
}

/** Follows the turns of one gateway. Where a method that gates throws, the answer is no. */
export class Governor {
  readonly #session: ClientSession;
  readonly #gateway: GatewayState;
  readonly #byRun = new LRUCache<string, { turn: LiveTurn; calls: TurnCalls }>({ max: REMEMBERED_TURNS });
  /** OpenClaw runs one turn of a session at a time. */
  readonly #bySession = new LRUCache<string, LiveTurn>({ max: REMEMBERED_TURNS });
  readonly #expected = new LRUCache<string, ExpectedTurn>({ max: REMEMBERED_TURNS });
  /** By session: the model may answer while its turn is still being recorded. */
  readonly #beginning = new Map<string, Promise<void>>();

  constructor(settings: PluginSettings, stateFolder: string, warn: (message: string) => void) {
    // `Client` would bring the embedded ledger into the gateway's process.
    this.#session = sessionOver(overHttp({ url: settings.url }), warn);
    const ids = idsIn(stateFolder);
    const grants = new Grants(this.#session, settings);
    this.#gateway = { ids, grants, spawns: new Spawns(stateFolder, ids), messages: new Messages() };
  }

  /** Every runtime builds a prompt, and OpenClaw promises only that hook the session which a message came from. */
  expectTurn({ prompt, currentUserMessage }: PromptEvent, context: TurnContext): void {
    if (context.runId) this.#expected.set(context.runId, { prompt: currentUserMessage ?? prompt, context });
  }

  /** The Codex and Copilot runtimes never ask. Their turn begins when it reaches the model, or else at its first call. */
  async beginExpected(runId = '', systemPrompt?: string): Promise<void> {
    const expected = this.#expected.get(runId);
    if (!expected) return;
    const { prompt, context } = expected;
    if (!expected.beginning) {
      expected.beginning = this.#begin({ prompt, systemPrompt }, context);
      const session = context.sessionKey ?? '';
      const begun = expected.beginning.catch(() => {}).finally(() => this.#beginning.delete(session));
      this.#beginning.set(session, begun);
    }
    // What the model has said meanwhile is recorded first.
    await this.#beginning.get(context.sessionKey ?? '');
    await expected.beginning;
  }

  beginTurn(event: TurnEvent, context: TurnContext): Promise<void> {
    this.#expected.delete(context.runId ?? '');
    return this.#begin(event, context);
  }

  async #begin(event: TurnEvent, context: TurnContext): Promise<void> {
    const { runId, agentId, sessionKey } = context;
    if (!runId || !agentId || !sessionKey) {
      throw new CustodyError('invalid-input', 'OpenClaw did not name the run, agent and session of this turn.');
    }
    const started = Date.now();
    this.#bySession.delete(sessionKey);
    let turn = this.#byRun.get(runId)?.turn;
    // A gateway client chooses its own run id, and must not get another session's grant by it.
    if (turn && turn.party.session !== sessionKey) {
      throw new CustodyError('conflict', `The run id ${runId} belongs to another session. Send the message again.`);
    }
    if (!turn) {
      const authority = await authorityOf(this.#gateway, {
        ...context,
        runId,
        agentId,
        sessionKey,
        prompt: event.prompt,
      });
      turn = new LiveTurn(runId, authority, this.#gateway.ids, this.#session);
      this.#byRun.set(runId, { turn, calls: new TurnCalls(turn, this.#session, this.#gateway) });
    }
    turn.start(event, started);
    this.#bySession.set(sessionKey, turn);
  }

  hear(message: unknown, sessionKey = ''): void {
    const hear = (): void => this.#bySession.get(sessionKey)?.hear(objectIn(message));
    const beginning = this.#beginning.get(sessionKey);
    if (beginning) void beginning.then(hear);
    else hear();
  }

  async beginCall(event: CallEvent, signal: AbortSignal): Promise<void> {
    await this.beginExpected(event.runId);
    const { calls } = this.#byRun.get(event.runId ?? '') ?? {};
    if (calls) return calls.admit(event, signal);
    throw new CustodyError(
      'not-found',
      `This call is in no turn that Custody saw start. If none ever is, look at plugins.entries.${PLUGIN_ID}.hooks: allowConversationAccess must be true, and on the Codex and Copilot runtimes allowPromptInjection must not be false.`,
    );
  }

  async endCall(event: CallEvent): Promise<void> {
    await this.#byRun.get(event.runId ?? '')?.calls.finish(event);
  }

  async endTurn(end: TurnEnd, { runId = '', sessionKey = '' }: TurnContext): Promise<void> {
    await this.#beginning.get(sessionKey);
    const { turn, calls } = this.#byRun.get(runId) ?? {};
    calls?.abandon();
    await turn?.end(end);
  }
}

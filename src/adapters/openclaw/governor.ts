import { LRUCache } from 'lru-cache';
import { overHttp } from '../../client/http.js';
import { type ClientSession, sessionOver } from '../../client/scope.js';
import { objectIn } from '../../ingest/fields.js';
import { CustodyError } from '../../model/errors.js';
import { authorityOf, type GatewayState } from './authority.js';
import { TurnCalls } from './calls.js';
import { Grants } from './grants.js';
import type { CallEvent, TurnContext, TurnEnd, TurnEvent } from './host.js';
import { Messages } from './messages.js';
import { PLUGIN_ID, type PluginSettings } from './settings.js';
import { idsIn, Spawns } from './spawns.js';
import { LiveTurn } from './turn.js';

/** A turn is kept after its end, since OpenClaw may start it again. */
const REMEMBERED_TURNS = 2000;

/** Follows the turns of one gateway. Where a method that gates throws, the answer is no. */
export class Governor {
  readonly #session: ClientSession;
  readonly #gateway: GatewayState;
  readonly #byRun = new LRUCache<string, { turn: LiveTurn; calls: TurnCalls }>({ max: REMEMBERED_TURNS });
  /** OpenClaw runs one turn of a session at a time. */
  readonly #bySession = new LRUCache<string, LiveTurn>({ max: REMEMBERED_TURNS });

  constructor(settings: PluginSettings, stateFolder: string, warn: (message: string) => void) {
    // `Client` would bring the embedded ledger into the gateway's process.
    this.#session = sessionOver(overHttp({ url: settings.url }), warn);
    const ids = idsIn(stateFolder);
    const grants = new Grants(this.#session, settings);
    this.#gateway = { ids, grants, spawns: new Spawns(stateFolder, ids), messages: new Messages() };
  }

  async beginTurn(event: TurnEvent, context: TurnContext): Promise<void> {
    const { runId, agentId, sessionKey } = context;
    if (!runId || !agentId || !sessionKey) {
      throw new CustodyError('invalid-input', 'OpenClaw did not name the run, agent and session of this turn.');
    }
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
    turn.start(event);
    this.#bySession.set(sessionKey, turn);
  }

  hear(message: unknown, sessionKey = ''): void {
    this.#bySession.get(sessionKey)?.hear(objectIn(message));
  }

  async beginCall(event: CallEvent, signal: AbortSignal): Promise<void> {
    const { calls } = this.#byRun.get(event.runId ?? '') ?? {};
    if (calls) return calls.admit(event, signal);
    throw new CustodyError(
      'not-found',
      `This call is in no turn that Custody saw start. If none ever is, set plugins.entries.${PLUGIN_ID}.hooks.allowConversationAccess to true.`,
    );
  }

  async endCall(event: CallEvent): Promise<void> {
    await this.#byRun.get(event.runId ?? '')?.calls.finish(event);
  }

  async endTurn(end: TurnEnd, { runId = '' }: TurnContext): Promise<void> {
    const { turn, calls } = this.#byRun.get(runId) ?? {};
    calls?.abandon();
    await turn?.end(end);
  }
}

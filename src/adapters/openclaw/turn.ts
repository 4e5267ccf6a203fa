import type { ClientSession } from '../../client/scope.js';
import { numberIn } from '../../ingest/fields.js';
import { answerIn } from '../../ingest/openclaw/answers.js';
import type { FirstHandIds } from '../../ingest/openclaw/first-hand.js';
import { messageOf } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { decide, reply } from '../../operations/runs.js';
import type { TurnEnd, TurnEvent } from './host.js';
import type { Party } from './messages.js';

/** Under whose grant a turn runs, and which entries caused it. */
export interface TurnAuthority {
  readonly party: Party;
  readonly causes?: readonly Id[];
  readonly opensRun?: boolean;
}

/** What one agent does in answer to one prompt. */
export class LiveTurn {
  readonly runId: string;
  readonly nextCall: (callId: string) => Id;
  readonly #ids: FirstHandIds;
  readonly #session: ClientSession;
  readonly #authority: TurnAuthority;
  #started = 0;
  #prompt: unknown;
  #decision: Id | undefined;
  #recording: Promise<void> = Promise.resolve();

  constructor(runId: string, authority: TurnAuthority, ids: FirstHandIds, session: ClientSession) {
    this.runId = runId;
    this.nextCall = ids.calls(runId);
    this.#authority = authority;
    this.#ids = ids;
    this.#session = session;
  }

  get party(): Party {
    return this.#authority.party;
  }

  /** OpenClaw starts a turn again when it tries another model. */
  start({ prompt, systemPrompt }: TurnEvent, at: number): void {
    this.#started = at;
    this.#prompt = { system: systemPrompt, user: prompt };
  }

  /** Reports go one at a time, so that the ledger has a result before the choice that was made on it. */
  record(what: string, report: () => Promise<unknown>): Promise<void> {
    this.#recording = this.#recording.then(report).then(
      () => {},
      (error) => this.#session.warn(`${what} was not recorded. ${messageOf(error)}`),
    );
    return this.#recording;
  }

  /** The causes of a call that is made now, once all that came before it has been reported. */
  async causes(): Promise<Id[] | undefined> {
    await this.#recording;
    return this.#decision === undefined ? undefined : [this.#decision];
  }

  /** A message that OpenClaw is about to store. It stores old ones again when it shortens a transcript. */
  hear(message: JsonObject): void {
    const [answer, at] = [message.role === 'assistant' && answerIn(message), numberIn(message.timestamp)];
    if (!answer || (at ?? this.#started) < this.#started) return;
    const { party, causes } = this.#authority;
    const { scope } = party.grant;
    const [id, prompt] = [this.#ids.answer('decision', this.runId, at), this.#prompt];
    this.#prompt = undefined;
    this.record('A model call', async () => {
      this.#decision = undefined;
      await scope.send(decide, { id, ...answer.use, ...answer.payloads, prompt, causes });
      this.#decision = id;
    });
    if (answer.reply === undefined) return;
    party.said = answer.reply;
    const said = { id: this.#ids.answer('reply', this.runId, at), content: answer.reply };
    this.record('A reply', () => scope.send(reply, { ...said, causes: this.#decision ? [id] : undefined }));
  }

  end({ success, error }: TurnEnd): Promise<void> {
    if (!this.#authority.opensRun) return this.#recording;
    return this.record('The end of a run', () => this.party.grant.scope.end(success ? 'ok' : 'error', error));
  }
}

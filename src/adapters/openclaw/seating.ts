import { unlessDenied } from '../../client/denied-error.js';
import type { FirstHandIds } from '../../ingest/openclaw/first-hand.js';
import { isSubagent } from '../../ingest/openclaw/keys.js';
import { senderOf } from '../../ingest/openclaw/sender.js';
import { CustodyError } from '../../model/errors.js';
import { handOff } from '../../operations/runs.js';
import type { TurnContext } from './host.js';
import type { Messages } from './messages.js';
import type { Places } from './places.js';
import type { Spawn } from './plugin-folder.js';
import type { Spawns } from './spawns.js';
import type { Seat } from './turn.js';

export interface Records {
  readonly ids: FirstHandIds;
  readonly places: Places;
  readonly spawns: Spawns;
  readonly messages: Messages;
}

export interface Starting extends TurnContext {
  readonly runId: string;
  readonly agentId: string;
  readonly sessionKey: string;
  readonly prompt: string;
}

/**
 * Finds on whose authority a turn runs. One that an agent caused never gets a standing grant, even if its cause cannot
 * be found: that would let a narrowed or revoked agent act through another.
 */
export async function seatOf(records: Records, turn: Starting): Promise<Seat> {
  const { runId, sessionKey, inputProvenance } = turn;
  const { spawns } = records;
  if (runId.startsWith('announce:')) return reportSeat(records, turn, spawns.reportedIn(runId) ?? untraced());
  const isRouted = inputProvenance?.kind === 'inter_session';
  const from = isRouted ? inputProvenance.sourceSessionKey : undefined;
  const addressed = from === undefined ? undefined : await messageSeat(records, turn, from);
  if (addressed) return addressed;
  const spawn = await spawns.of(sessionKey);
  if (spawn) return childSeat(records, turn, spawn, spawn.task);
  return isRouted || isSubagent(sessionKey) ? untraced() : triggerSeat(records, turn);
}

/** The parent takes a child's result up where it spawned the child, whoever has written to its session since. */
async function reportSeat({ places }: Records, { sessionKey }: Starting, { from, action }: Spawn): Promise<Seat> {
  return { party: { session: sessionKey, place: await places.resume(from) }, causes: [action] };
}

async function childSeat({ ids, places }: Records, turn: Starting, spawn: Spawn, task = turn.prompt): Promise<Seat> {
  const pass = { kind: 'delegation', id: ids.delegation(turn.sessionKey), agent: turn.agentId } as const;
  const place = await places.pass(await places.resume(spawn.from), pass, { content: task, causes: [spawn.action] });
  return { party: { session: turn.sessionKey, place } };
}

async function messageSeat(records: Records, turn: Starting, from: string): Promise<Seat | undefined> {
  const { ids, places, messages } = records;
  const { runId, sessionKey, agentId: agent, prompt } = turn;
  const [id, arrival] = [ids.handoff(runId), { runId, to: sessionKey, from, prompt }];
  const letter = messages.take(arrival);
  if (letter) {
    const passed = { content: letter.text, causes: [letter.action] };
    const place = await places.pass(letter.from.place, { kind: 'handoff', id, agent }, passed);
    return { party: messages.deliver(letter, arrival, place) };
  }
  // An answer brings no new authority: each side carries on with what it had.
  const { own, other, reply } = messages.exchangeOf(arrival) ?? {};
  if (!own || !other || reply === undefined) return own && { party: own };
  unlessDenied(await other.place.scope.send(handOff, { id, agent, content: reply }));
  return { party: own, causes: [id] };
}

async function triggerSeat({ ids, places }: Records, turn: Starting): Promise<Seat> {
  const { runId, agentId, sessionKey, prompt, trigger = 'user', channel, trace } = turn;
  const start = { run: ids.trigger(runId), agent: agentId, sender: senderIn(turn) };
  const place = await places.open(
    start,
    { channel: trigger === 'user' ? channel : trigger, content: prompt },
    trace?.traceId,
  );
  return { party: { session: sessionKey, place }, opensRun: true };
}

/** Spelled as an import spells the person. */
function senderIn({ jobId, senderId, channel }: Starting): string | undefined {
  if (jobId) return `cron:${jobId}`;
  return senderId && senderOf({ __openclaw: { senderId, transport: { channel } } }).person;
}

function untraced(): never {
  throw new CustodyError(
    'not-found',
    'Another agent started this turn, and no call that Custody admitted accounts for it. Ask again in a new message.',
  );
}

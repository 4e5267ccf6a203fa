import { unlessDenied } from '../../client/denied-error.js';
import type { FirstHandIds } from '../../ingest/openclaw/first-hand.js';
import { isSubagent } from '../../ingest/openclaw/keys.js';
import { senderOf } from '../../ingest/openclaw/sender.js';
import { CustodyError } from '../../model/errors.js';
import { handOff } from '../../operations/runs.js';
import type { Grants } from './grants.js';
import type { TurnContext } from './host.js';
import type { Messages } from './messages.js';
import type { Spawn, Spawns } from './spawns.js';
import type { TurnAuthority } from './turn.js';

/** What the plugin remembers across all the turns of one gateway. */
export interface GatewayState {
  readonly ids: FirstHandIds;
  readonly grants: Grants;
  readonly spawns: Spawns;
  readonly messages: Messages;
}

export interface StartingTurn extends TurnContext {
  readonly runId: string;
  readonly agentId: string;
  readonly sessionKey: string;
  readonly prompt: string;
}

/**
 * Finds on whose authority a turn runs. One that an agent caused never gets a standing grant, even if its cause cannot
 * be found: that would let a narrowed or revoked agent act through another.
 */
export async function authorityOf(gateway: GatewayState, turn: StartingTurn): Promise<TurnAuthority> {
  const { runId, sessionKey, inputProvenance } = turn;
  const { spawns } = gateway;
  if (runId.startsWith('announce:')) return forReport(gateway, turn, spawns.reportedIn(runId) ?? untraced());
  const isRouted = inputProvenance?.kind === 'inter_session';
  const from = isRouted ? inputProvenance.sourceSessionKey : undefined;
  const addressed = from === undefined ? undefined : await forMessage(gateway, turn, from);
  if (addressed) return addressed;
  const spawn = await spawns.of(sessionKey);
  if (spawn) return forChild(gateway, turn, spawn, spawn.task);
  return isRouted || isSubagent(sessionKey) ? untraced() : forTrigger(gateway, turn);
}

/** A parent hears a child's result under the grant that spawned the child, whoever has written to it since. */
async function forReport(
  { grants }: GatewayState,
  { sessionKey }: StartingTurn,
  { from, action }: Spawn,
): Promise<TurnAuthority> {
  return { party: { session: sessionKey, grant: await grants.resume(from) }, causes: [action] };
}

async function forChild(
  { ids, grants }: GatewayState,
  turn: StartingTurn,
  spawn: Spawn,
  task = turn.prompt,
): Promise<TurnAuthority> {
  const pass = { kind: 'delegation', id: ids.delegation(turn.sessionKey), agent: turn.agentId } as const;
  const grant = await grants.pass(await grants.resume(spawn.from), pass, { content: task, causes: [spawn.action] });
  return { party: { session: turn.sessionKey, grant } };
}

async function forMessage(gateway: GatewayState, turn: StartingTurn, from: string): Promise<TurnAuthority | undefined> {
  const { ids, grants, messages } = gateway;
  const { runId, sessionKey, agentId: agent, prompt } = turn;
  const [id, arrival] = [ids.handoff(runId), { runId, to: sessionKey, from, prompt }];
  const sent = messages.take(arrival);
  if (sent) {
    const passed = { content: sent.text, causes: [sent.action] };
    const grant = await grants.pass(sent.from.grant, { kind: 'handoff', id, agent }, passed);
    return { party: messages.deliver(sent, arrival, grant) };
  }
  // An answer brings no new authority: each side carries on with what it had.
  const { own, other, reply } = messages.exchangeOf(arrival) ?? {};
  if (!own || !other || reply === undefined) return own && { party: own };
  unlessDenied(await other.grant.scope.send(handOff, { id, agent, content: reply }));
  return { party: own, causes: [id] };
}

async function forTrigger({ ids, grants }: GatewayState, turn: StartingTurn): Promise<TurnAuthority> {
  const { runId, agentId, sessionKey, prompt, trigger = 'user', channel, trace } = turn;
  const start = { run: ids.trigger(runId), agent: agentId, sender: senderIn(turn) };
  const grant = await grants.open(
    start,
    { channel: trigger === 'user' ? channel : trigger, content: prompt },
    trace?.traceId,
  );
  return { party: { session: sessionKey, grant }, opensRun: true };
}

/** Spelled as an import spells the person. */
function senderIn({ jobId, senderId, channel }: StartingTurn): string | undefined {
  if (jobId) return `cron:${jobId}`;
  return senderId && senderOf({ __openclaw: { senderId, transport: { channel } } }).person;
}

function untraced(): never {
  throw new CustodyError(
    'not-found',
    'Another agent started this turn, and no call that Custody admitted accounts for it. Ask again in a new message.',
  );
}

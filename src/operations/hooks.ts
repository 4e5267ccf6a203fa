// For `custody hook`, which must start quickly, and so leaves all but reading its host's event to this one request.
import { z } from 'zod';
import type { Denied } from '../authority/refusals.js';
import type { Caller } from '../authority/tokens.js';
import { actionOf, type Progress } from '../gate/actions.js';
import { recordOutcome } from '../gate/outcomes.js';
import { copyArguments, isSameCall, putToGate } from '../gate/propose.js';
import { isSameValue } from '../ingest/sighting.js';
import { recordable } from '../ledger/content.js';
import type { View } from '../ledger/view.js';
import { outcomeOf } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { isObject } from '../model/json.js';
import { admitAction } from './actions.js';
import { content, id, name } from './fields.js';
import { HookSession, type HostIds, type SessionAgent } from './hook-session.js';
import { reportChangedArguments, withdrawAction } from './hosted.js';
import { type Call, internalOperation } from './operation.js';

const ending = z.strictObject({
  call: name,
  status: z.enum(['ok', 'error', 'unknown']),
  noEffect: z.boolean().optional(),
  result: content,
  /** What the tool was given. It is set if the host says that the tool ran. */
  ranWith: content,
});

const event = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('prompt'),
    content,
    reportOf: z.strictObject({ call: name.optional() }).optional(),
  }),
  z.strictObject({ type: z.literal('start') }),
  z.strictObject({
    type: z.literal('call'),
    call: name,
    tool: name,
    /** The host shows its hooks only some of this tool's arguments. */
    isPartial: z.boolean().optional(),
    /** Set if the tool can start a sub-agent, with the name that the call gives it. */
    starts: z.strictObject({ name: name.optional() }).optional(),
  }),
  z.strictObject({ type: z.literal('wait'), call: name, action: id, givesUp: z.boolean().optional() }),
  z.strictObject({ type: z.literal('results'), endings: z.array(ending) }),
  z.strictObject({ type: z.literal('reply'), content, endings: z.array(ending) }),
  z.strictObject({ type: z.literal('end') }),
]);

const input = z.strictObject({
  host: name,
  session: name,
  turn: name.optional(),
  subagent: z
    .strictObject({
      id: name,
      type: name,
      parent: name.optional(),
      call: name.optional(),
      name: name.optional(),
      ownsTurn: z.boolean().optional(),
    })
    .optional(),
  event,
  /** Of a call. The server reads the numbers in a field of this name strictly. */
  arguments: z.unknown().default(null),
});

export type HookRequest = z.input<typeof input>;
export type HookEnding = z.input<typeof ending>;
export type HookAnswer = Progress | { readonly status: 'recorded' };
type HookEvent<Type> = Extract<z.output<typeof event>, { type: Type }>;

const RECORDED = { status: 'recorded' } as const;

export const takeHookEvent = internalOperation({
  method: 'POST',
  path: '/v1/hook-events',
  summary: "Act on one event of a coding agent's session",
  roles: ['agent'],
  input,
  recordedOnly: ['event.endings.*.result'],
  async handle({ event, arguments: args, ...ids }, call): Promise<HookAnswer> {
    if (!(await call.caller()).grant) throw new CustodyError('forbidden', "A hook needs a grant's token.");
    if (event.type === 'call') return gate(call, ids, event, args);
    if (event.type === 'wait') return askAgain(call, ids, event);
    let doubt: HookAnswer | undefined;
    for (const ended of 'endings' in event ? event.endings : []) doubt = (await end(call, ids, ended)) ?? doubt;
    if (event.type === 'results') return doubt ?? RECORDED;
    const said = await recordable({ content: 'content' in event ? event.content : undefined });
    const acting = await inSession(call, ids, (session): Promise<SessionAgent | Denied | undefined> => {
      if (event.type === 'prompt') return session.prompt(said.content, event.reportOf);
      if (event.type === 'reply') return session.reply(said.content);
      return event.type === 'start' ? session.start() : session.end().then(() => undefined);
    });
    return acting && 'status' in acting ? acting : RECORDED;
  },
});

function inSession<T>(call: Call, ids: HostIds, work: (session: HookSession) => Promise<T>): Promise<T> {
  return call.transact((transaction, caller) => work(new HookSession(transaction, caller, ids)));
}

/** The same request, made under one of the session's grants. The token is still checked at each write. */
function callAs(call: Call, acting: Pick<Caller, 'run' | 'grant'>): Call {
  const { run, grant } = acting;
  return {
    ...call,
    caller: async () => ({ ...(await call.caller()), run, grant }),
    transact: (work, ids) => call.transact((transaction, caller) => work(transaction, { ...caller, run, grant }), ids),
  };
}

async function gate(call: Call, ids: HostIds, event: HookEvent<'call'>, args: unknown): Promise<Progress> {
  const asked = { tool: event.tool, ...(await copyArguments(args)) };
  const found = await call.transact(async (transaction, caller) => {
    const session = new HookSession(transaction, caller, ids);
    const [acting, earlier] = [await session.agent(), await session.latestCall(event.call)];
    if ('status' in acting) return acting;
    // A hook that is set up twice asks twice about one call. Some models use an id again for another call.
    const isRepeat = earlier && (await isStillOpen(transaction, earlier, acting, asked));
    const id = isRepeat ? earlier.id : session.idOf('call', event.call, earlier?.id ?? '');
    const source = { ...session.sourceOfCall(event.call, event.starts), isPartial: event.isPartial };
    return { acting, proposal: { id, run: acting.run, tool: event.tool, arguments: args, payloads: { source } } };
  });
  return 'status' in found ? found : putToGate(callAs(call, found.acting), found.proposal);
}

/** Whether an earlier proposal is this very call of this agent, and has not ended. */
async function isStillOpen(
  view: View,
  earlier: Entry<'action'>,
  { run, grant }: SessionAgent,
  asked: Parameters<typeof isSameCall>[3],
): Promise<boolean> {
  if (earlier.run !== run || earlier.grant !== grant.id) return false;
  const { arguments: stored = null } = await view.payloadsOf(earlier, ['arguments']);
  return outcomeOf(await actionOf(view, earlier), view.now) === 'pending' && isSameCall(view, earlier, stored, asked);
}

async function askAgain(call: Call, ids: HostIds, event: HookEvent<'wait'>): Promise<Progress> {
  const own = await ownCall(call, ids, event.call);
  if (own?.proposal.id !== event.action) throw new CustodyError('not-found', 'This session proposed no such call.');
  const { action } = event;
  if (event.givesUp) return withdrawAction.handle({ action }, own.call) as Promise<Progress>;
  return admitAction.handle(
    { id: call.ledger.digest('hook-admission', action), action },
    own.call,
  ) as Promise<Progress>;
}

/** It answers only where the host saw a plain failure, and the contract leaves the effect in doubt. */
async function end(call: Call, ids: HostIds, ended: z.output<typeof ending>): Promise<HookAnswer | undefined> {
  const { call: callId, result, ranWith, ...how } = ended;
  const own = await ownCall(call, ids, callId);
  const action = own && (await actionOf(call.ledger, own.proposal));
  if (!own || !action?.admission) {
    if (ranWith === undefined) return undefined;
    throw new CustodyError('conflict', `The gate did not admit call ${callId}. Check the PreToolUse hook.`);
  }
  if (action.ending) return undefined;
  const changed = isObject(ranWith) && (await hasChanged(call, own.proposal, ranWith));
  const report = { ...how, action: own.proposal.id, payloads: await recordable({ result }) };
  const { outcome } = await own.call.transact((transaction, caller) => recordOutcome(transaction, caller, report));
  if (changed) await reportChangedArguments.handle({ action: own.proposal.id, arguments: ranWith }, own.call);
  return how.status === 'error' && outcome === 'unknown' ? { status: 'unknown', id: own.proposal.id } : undefined;
}

/** A host adds and drops fields of its own on the way to the tool, so only those that it kept are compared. */
async function hasChanged({ ledger }: Call, proposal: Entry<'action'>, ranWith: unknown): Promise<boolean> {
  const { arguments: judged } = await ledger.payloadsOf(proposal, ['arguments']);
  const { redacted: ran } = await copyArguments(ranWith);
  if (!isObject(judged) || !isObject(ran)) return false;
  return Object.keys(judged).some((field) => Object.hasOwn(ran, field) && !isSameValue(judged[field], ran[field]));
}

async function ownCall(
  call: Call,
  ids: HostIds,
  callId: string,
): Promise<{ proposal: Entry<'action'>; call: Call } | undefined> {
  return inSession(call, ids, async (session) => {
    const proposal = await session.latestCall(callId);
    return proposal && { proposal, call: callAs(call, await session.callerOf(proposal)) };
  });
}

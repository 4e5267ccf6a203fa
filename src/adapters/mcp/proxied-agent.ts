import type { Client } from '../../client/custody.js';
import { Scope } from '../../client/scope.js';
import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { whoAmI } from '../../operations/runs.js';
import { META, type Message, metaOf, paramsOf } from './messages.js';
import { unmarked } from './wire.js';

/** The agent for which the proxy acts. `run` and `parent` are there if its grant is bound to a run. */
export interface ProxiedAgent {
  readonly token: string;
  readonly agent: string;
  readonly grant?: Id;
  readonly run?: Id;
  readonly parent?: Id;
}

export async function agentOfToken(custody: Client, token: string): Promise<ProxiedAgent> {
  try {
    const { agent, grant, run, parent } = await custody.session.transport.call(whoAmI, {}, token);
    return { token, agent, grant, run, parent };
  } catch (error) {
    // These are what a valid token of another role is told.
    if (!(error instanceof CustodyError) || !['invalid-input', 'forbidden'].includes(error.code)) throw error;
    const message = "That token is not a grant's. Make one with `custody grant AGENT --for PERSON`.";
    throw new CustodyError('unauthenticated', message, { cause: error });
  }
}

/** Joins the run to which the grant is bound, or else opens one with the client's first request as its trigger. */
export async function enterRun(custody: Client, agent: ProxiedAgent, first: Message): Promise<Scope> {
  const { token, run, parent } = agent;
  if (run !== undefined) return new Scope(custody.session, { ...agent, run, parent: parent ?? run });
  const { traceparent, [META.client]: client = paramsOf(first).clientInfo } = metaOf(first);
  return custody.open({
    token,
    trigger: { channel: 'mcp', content: unmarked({ client }) },
    traceparent: typeof traceparent === 'string' ? traceparent : undefined,
  });
}

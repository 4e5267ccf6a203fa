import type { Custody } from '../../client/custody.js';
import { clientOf } from '../framework/scopes.js';
import { type GovernOptions, ToolGate } from '../framework/tool-gate.js';
import { Crew, receiversOf } from './crew.js';
import type { Agent, Handoff, ModelProvider } from './host.js';
import { watchFailures } from './mcp-failures.js';
import { recording } from './model.js';
import { RefusedCalls } from './refused.js';
import { gating } from './tools.js';

interface Options extends GovernOptions {
  /** Needed if an agent only names its model. */
  readonly modelProvider?: ModelProvider;
}

const governed = new WeakSet<Agent>();

/** Records and gates this agent, and every agent that its handoffs reach. It changes them in place. */
export function govern<Given extends Agent>(custody: Custody, agent: Given, options: Options = {}): Given {
  const client = clientOf(custody);
  const crew = new Crew(client, agent);

  function enlist(member: Agent): Agent {
    if (governed.has(member)) return member;
    const gate = new ToolGate(client, options, () => crew.scopeOf(member));
    const { getAllTools, getEnabledHandoffs, clone } = Object.getPrototypeOf(member) as Agent;
    const refused = new RefusedCalls();
    const gated = gating(gate, refused);
    member.model = recording(gate, refused, member, options.modelProvider);
    // These are asked on every turn, so they cover an MCP server's tools and whatever is added later.
    member.getAllTools = async (...args) => {
      member.mcpServers.forEach(watchFailures);
      return gated(await getAllTools.apply(member, args));
    };
    member.getEnabledHandoffs = async (context) =>
      (await getEnabledHandoffs.call(member, context)).map((handoff) => passing(member, handoff));
    member.clone = (config) => enlist(clone.call(member, config));
    governed.add(member);
    receiversOf(member).forEach(enlist);
    return member;
  }

  function passing(sender: Agent, handoff: Handoff): Handoff {
    return handoff.clone({
      async onInvokeHandoff(context: unknown, input: string) {
        await crew.handOff(await crew.scopeOf(sender), handoff.agent.name, input);
        return enlist(await handoff.onInvokeHandoff(context, input));
      },
    });
  }

  enlist(agent);
  return agent;
}

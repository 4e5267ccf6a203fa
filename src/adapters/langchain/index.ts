import type { Custody } from '../../client/custody.js';
import { clientOf, type Delegate, placeOf } from '../framework/place.js';
import { type GovernOptions, ToolGate } from '../framework/tool-gate.js';
import { type AgentParameters, governAgent } from './agent.js';
import { recorder } from './models.js';
import { governNode, type Node } from './node.js';
import { gated } from './tools.js';

interface Governor {
  /** The parameters of `createAgent`, with every tool gated. With a `name`, they work only as that agent. */
  agent<const Given extends AgentParameters>(parameters: Given): Given;
  /** Gated copies, for a `ToolNode` or for a node's own calls. */
  tools<const Given extends readonly object[]>(tools: Given): [...Given];
  /** A node that works as `agent`. Its reads and updates of the channels in `shared` are recorded. */
  node<Given extends Node>(agent: Delegate, node: Given, options?: { readonly shared?: readonly string[] }): Given;
  /** They record model calls. Give them to the outermost agent or graph. */
  readonly callbacks: { name: string; awaitHandlers: boolean; handleLLMError(error: unknown, id: string): void }[];
}

export function govern(custody: Custody, options: GovernOptions = {}): Governor {
  const client = clientOf(custody);
  const gateFor = (agent?: string) => new ToolGate(client, options, () => placeOf(client, agent));
  const gatedFor = (agent?: string) => (tool: object) => gated(gateFor(agent), tool);
  return {
    agent: (parameters) => governAgent(parameters, gatedFor(parameters.name)),
    tools: (tools) => tools.map(gatedFor()) as never,
    node: (agent, node, { shared = [] } = {}) => governNode(client, agent, node, shared) as never,
    callbacks: [recorder(gateFor())],
  };
}

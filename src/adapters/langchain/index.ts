import type { Custody } from '../../client/custody.js';
import { clientOf, type Delegate, scopeOf } from '../framework/scopes.js';
import { type GovernOptions, ToolGate } from '../framework/tool-gate.js';
import { recorder } from './models.js';
import { governNode, type Node } from './node.js';
import { gated } from './tools.js';

interface LangChainGovernor {
  /** The parameters of `createAgent`, with every tool gated. With a `name`, they work only as that agent. */
  agent<const Given extends AgentParameters>(parameters: Given): Given;
  /** Gated copies, for a `ToolNode` or for a node's own calls. */
  tools<const Given extends readonly object[]>(tools: Given): [...Given];
  /** A node that works as `agent`. Its reads and updates of the channels in `shared` are recorded. */
  node<Given extends Node>(agent: Delegate, node: Given, options?: { readonly shared?: readonly string[] }): Given;
  /** They record model calls. Give them to the outermost agent or graph. */
  readonly callbacks: { name: string; awaitHandlers: boolean; handleLLMError(error: unknown, id: string): void }[];
}

export function govern(custody: Custody, options: GovernOptions = {}): LangChainGovernor {
  const client = clientOf(custody);
  const gateFor = (agent?: string) => new ToolGate(client, options, () => scopeOf(client, agent));
  const gatedFor = (agent?: string) => (tool: object) => gated(gateFor(agent), tool);
  return {
    agent: (parameters) => governAgent(parameters, gatedFor(parameters.name)),
    tools: (tools) => tools.map(gatedFor()) as never,
    node: (agent, node, { shared = [] } = {}) => governNode(client, agent, node, shared) as never,
    callbacks: [recorder(gateFor())],
  };
}

interface Middleware {
  readonly name: string;
  readonly tools?: readonly object[];
  readonly wrapToolCall?: unknown;
}

interface ToolRequest {
  readonly tool?: object;
  readonly toolCall: { readonly name: string };
}

interface AgentParameters {
  readonly model: unknown;
  readonly name?: string;
  readonly tools?: readonly object[];
  readonly middleware?: readonly Middleware[];
}

/**
 * Middleware that wraps tool calls can put any tool in another's place, so the gate goes after it. Otherwise the
 * tools themselves are gated: once any middleware wraps calls, a tool's error ends the run and never reaches the model.
 */
function governAgent<Given extends AgentParameters>(parameters: Given, gated: (tool: object) => object): Given {
  const { tools, middleware = [] } = parameters;
  if (middleware.some(({ wrapToolCall }) => wrapToolCall)) {
    const wrapToolCall = (request: ToolRequest, next: (request: ToolRequest) => unknown): unknown => {
      const tool = request.tool ?? registered(parameters, request);
      return next({ ...request, tool: tool && gated(tool) });
    };
    return { ...parameters, middleware: [...middleware, { name: 'Custody', wrapToolCall }] };
  }
  return {
    ...parameters,
    tools: tools?.map(gated),
    middleware: middleware.map((each) => (each.tools ? { ...each, tools: each.tools.map(gated) } : each)),
  };
}

/** Given no tool, LangChain would look this one up itself. */
function registered({ tools = [], middleware = [] }: AgentParameters, { toolCall }: ToolRequest): object | undefined {
  const all = [...tools, ...middleware.flatMap((each) => each.tools ?? [])];
  return all.find((tool) => 'name' in tool && tool.name === toolCall.name);
}

interface Middleware {
  readonly name: string;
  readonly tools?: readonly object[];
  readonly wrapToolCall?: unknown;
}

interface ToolRequest {
  readonly tool?: object;
  readonly toolCall: { readonly name: string };
}

export interface AgentParameters {
  readonly model: unknown;
  readonly name?: string;
  readonly tools?: readonly object[];
  readonly middleware?: readonly Middleware[];
}

/**
 * Middleware that wraps tool calls can put any tool in another's place, so the gate goes after it. Without such
 * middleware the gate is not one either: the first makes a tool's error end the run, where the model would have had it.
 */
export function governAgent<Given extends AgentParameters>(parameters: Given, gated: (tool: object) => object): Given {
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

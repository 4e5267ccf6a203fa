// As much of the SDK's types as the adapter uses.

export interface Agent {
  readonly name: string;
  model: string | Model;
  readonly handoffs: readonly (Agent | Pick<Handoff, 'agent'>)[];
  readonly mcpServers: readonly McpServer[];
  getAllTools(...args: unknown[]): Promise<readonly Tool[]>;
  getEnabledHandoffs(context: unknown): Promise<readonly Handoff[]>;
  clone(config: object): Agent;
}

export interface McpServer {
  callTool(...args: unknown[]): Promise<unknown>;
  callToolResult?(...args: unknown[]): Promise<unknown>;
}

export interface Handoff {
  readonly agent: Agent;
  onInvokeHandoff(context: unknown, input: string): Agent | Promise<Agent>;
  clone(overrides: object): Handoff;
}

export interface Tool {
  readonly type: string;
  readonly name: string;
  readonly providerData?: { readonly type?: unknown; readonly execution?: unknown };
}

export interface Details {
  readonly toolCall?: { readonly callId: string };
  readonly signal?: AbortSignal;
}

export interface FunctionTool extends Tool {
  readonly timeoutMs?: number;
  readonly outputSchema?: unknown;
  readonly inputGuardrails?: readonly Guardrail[];
  invoke(context: unknown, input: string, details?: Details): Promise<unknown>;
  needsApproval(context: unknown, input: unknown, callId?: string): Promise<boolean>;
  readonly errorFunction?: null | { answer(context: unknown, error: unknown, details?: Details): unknown }['answer'];
}

export interface Guardrail {
  run(data: {
    readonly toolCall: { readonly callId: string; readonly arguments: string };
  }): Promise<{ readonly behavior?: { readonly type: string } }>;
}

export interface PreparedInput {
  readonly input: string;
  readonly result: { readonly success: true; readonly value: unknown } | { readonly success: false };
}

export type PrepareInput = (tool: FunctionTool, input: string) => PreparedInput | undefined;
export type SetPreparedInput = (details: object, prepared: PreparedInput) => void;

export interface Request {
  readonly systemInstructions?: string;
  readonly input: unknown;
  readonly modelSettings: { readonly temperature?: number; readonly providerData?: { readonly seed?: unknown } };
}

export interface Response {
  readonly output: readonly {
    readonly type?: string;
    readonly callId?: unknown;
    readonly name?: unknown;
    readonly arguments?: unknown;
  }[];
  readonly usage: { readonly inputTokens: number; readonly outputTokens: number };
  readonly providerData?: { readonly model?: unknown };
}

export interface Model {
  readonly supportsPromptModelSelection?: boolean;
  getResponse(request: Request): Promise<Response>;
  getStreamedResponse(request: Request): AsyncIterable<{ readonly type: string; readonly response?: Response }>;
  getRetryAdvice?(failure: unknown): unknown;
}

export interface ModelProvider {
  getModel(name?: string): Model | Promise<Model>;
}

// The part of OpenClaw's plugin interface that is used, as of 2026.9.6. It is spelled out here so that the package
// compiles without OpenClaw.

export interface PluginApi {
  /** All of `openclaw.json`. */
  readonly config?: unknown;
  readonly pluginConfig?: unknown;
  readonly logger: { warn(message: string): void; error(message: string): void };
  readonly runtime: { readonly state: { resolveStateDir(): string } };
  on(hook: string, handler: (event: never, context: never) => unknown, options?: { timeoutMs?: number }): void;
}

export interface TurnEvent {
  readonly prompt: string;
  readonly systemPrompt?: string;
}

export interface PromptEvent {
  readonly prompt: string;
  /** The request alone, where `prompt` may also hold history. */
  readonly currentUserMessage?: string;
}

export interface TurnContext {
  /** OpenClaw's run is one turn of one agent. Custody's run holds many. */
  readonly runId?: string;
  readonly agentId?: string;
  readonly sessionKey?: string;
  readonly trigger?: string;
  readonly channel?: string;
  readonly senderId?: string;
  readonly jobId?: string;
  readonly trace?: { readonly traceId?: string };
  readonly inputProvenance?: { readonly kind?: string; readonly sourceSessionKey?: string };
}

export interface TurnEnd {
  readonly success: boolean;
  readonly error?: string;
}

export interface CallEvent {
  readonly toolName: string;
  readonly params: unknown;
  readonly runId?: string;
  readonly toolCallId?: string;
  readonly result?: unknown;
  readonly error?: string;
}

export interface CallContext {
  readonly abortSignal?: AbortSignal;
}

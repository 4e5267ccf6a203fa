// As much of LangChain's and LangGraph's types as the adapter uses.

export interface Config {
  readonly toolCall?: { readonly id?: string };
  readonly signal?: AbortSignal;
  readonly configurable?: {
    readonly thread_id?: unknown;
    /** Names the task that is running, beneath the tasks of any graphs around it. A resumed task keeps its name. */
    readonly checkpoint_ns?: string;
    /** By the name of each of those graphs: the checkpoint from which its step started. */
    readonly checkpoint_map?: Readonly<Record<string, string>>;
    readonly __pregel_checkpointer?: unknown;
    readonly __pregel_scratchpad?: Scratchpad;
  };
}

/** A new object each time that a task is started or resumed. */
export interface Scratchpad {
  /** Takes away the value that the graph was resumed with, which the next `interrupt()` would return. */
  consumeNullResume(): unknown;
}

export interface ToolRun {
  handleToolEvent(event: unknown): Promise<void>;
}

export interface Tool {
  readonly name: string;
  readonly responseFormat?: string;
  invoke?(input: unknown, config?: Config): Promise<unknown>;
  call(input: unknown, ...rest: unknown[]): Promise<unknown>;
  /** It is given the input after the tool's schema has parsed it. */
  _call(input: unknown, run: ToolRun | undefined, config: Config): unknown;
}

export interface Message {
  readonly type: string;
  readonly name?: string;
  readonly content: unknown;
  readonly tool_calls?: readonly { readonly id?: string; readonly name: string; readonly args: unknown }[];
  readonly tool_call_id?: string;
  readonly usage_metadata?: { readonly input_tokens?: number; readonly output_tokens?: number };
  readonly response_metadata?: { readonly model_name?: unknown; readonly model?: unknown };
}

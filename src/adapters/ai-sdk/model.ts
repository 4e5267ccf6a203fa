import { AsyncResource } from 'node:async_hooks';
import { CustodyError } from '../../model/errors.js';
import type { ToolGate } from '../framework/tool-gate.js';
import { withdrawRefused } from './refused.js';

type Tokens = number | { readonly total?: number } | undefined;

interface ModelRequest {
  readonly prompt: unknown;
  readonly temperature?: number;
  readonly seed?: number;
}

interface ModelResponse {
  readonly content: readonly ResponsePart[];
  readonly usage?: { readonly inputTokens?: Tokens; readonly outputTokens?: Tokens };
  readonly response?: { readonly modelId?: string };
}

/** A part of a response or of its stream. */
interface ResponsePart extends Pick<ModelResponse, 'usage'> {
  readonly type: string;
  readonly id?: string;
  readonly delta?: string;
  readonly text?: string;
  readonly modelId?: string;
  readonly toolCallId?: string;
  readonly toolName?: string;
  readonly input?: string;
  readonly providerExecuted?: boolean;
}

interface LanguageModel {
  readonly modelId: string;
  doGenerate(request: ModelRequest): PromiseLike<ModelResponse>;
  doStream(request: ModelRequest): PromiseLike<{ readonly stream: ReadableStream<ResponsePart> }>;
}

const WHOLE_PARTS = ['tool-call', 'tool-result', 'file', 'source'];

export function recording(gate: ToolGate, given: unknown): object {
  const model = given as LanguageModel;
  if (typeof model?.doGenerate !== 'function') {
    throw new CustodyError(
      'invalid-input',
      "Custody cannot record a model that is only named. Give the provider's object, such as gateway('openai/gpt-5').",
    );
  }
  const record = (
    { prompt, temperature, seed }: ModelRequest,
    { content, usage, response }: ModelResponse,
  ): Promise<void> =>
    gate.recordModelCall({
      ...{ model: response?.modelId ?? model.modelId, temperature, seed, prompt, output: content },
      inputTokens: totalOf(usage?.inputTokens),
      outputTokens: totalOf(usage?.outputTokens),
      toolCalls: content
        .filter(isOwnCall)
        .map(({ toolCallId, toolName, input }) => ({ id: toolCallId, tool: toolName, input })),
    });
  const recorded: Omit<LanguageModel, 'modelId'> = {
    async doGenerate(request) {
      await withdrawRefused(gate, request.prompt);
      const response = await model.doGenerate(request);
      await record(request, response);
      return response;
    },
    async doStream(request) {
      await withdrawRefused(gate, request.prompt);
      const result = await model.doStream(request);
      const onEnd = AsyncResource.bind((response: ModelResponse) => record(request, response));
      return { ...result, stream: result.stream.pipeThrough(gathering(onEnd)) };
    },
  };
  return new Proxy(model, { get: (_, key) => Reflect.get(Object.hasOwn(recorded, key) ? recorded : model, key) });
}

/** Text passes at once. Tool calls wait for the end, so that the decision is in the ledger before its actions. */
function gathering(onEnd: (response: ModelResponse) => Promise<void>): TransformStream<ResponsePart, ResponsePart> {
  const content = new Map<unknown, ResponsePart>();
  const withheld: ResponsePart[] = [];
  let usage: ModelResponse['usage'];
  let modelId: string | undefined;
  return new TransformStream({
    transform(part, controller) {
      if (part.type === 'text-delta' || part.type === 'reasoning-delta') {
        const key = `${part.type} ${part.id}`;
        content.set(key, { type: part.type.replace('-delta', ''), text: (content.get(key)?.text ?? '') + part.delta });
      }
      if (WHOLE_PARTS.includes(part.type)) content.set(part, part);
      if (part.type === 'response-metadata') modelId = part.modelId ?? modelId;
      if (part.type === 'finish') usage = part.usage;
      if (isOwnCall(part) || part.type === 'finish') withheld.push(part);
      else controller.enqueue(part);
    },
    async flush(controller) {
      await onEnd({ content: [...content.values()], usage, response: { modelId } });
      for (const part of withheld) controller.enqueue(part);
    },
  });
}

function isOwnCall({ type, providerExecuted }: ResponsePart): boolean {
  return type === 'tool-call' && !providerExecuted;
}

function totalOf(tokens: Tokens): number | undefined {
  return typeof tokens === 'object' ? tokens.total : tokens;
}

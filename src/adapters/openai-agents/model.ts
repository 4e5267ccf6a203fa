import { CustodyError } from '../../model/errors.js';
import type { ToolGate } from '../framework/tool-gate.js';
import type { Agent, Model, ModelProvider, Request, Response } from './host.js';
import type { RefusedCalls } from './refused.js';

/** What each recorded model stands for, so that an agent's clone is not recorded twice. */
const originals = new WeakMap<object, Agent['model']>();

export function recording(gate: ToolGate, refused: RefusedCalls, agent: Agent, provider?: ModelProvider): Model {
  const given = originals.get(Object(agent.model)) ?? agent.model;
  const resolve = resolver(agent.name, given, provider);
  const record = ({ systemInstructions, input, modelSettings }: Request, { output, usage, providerData }: Response) =>
    gate.recordModelCall({
      model: providerData?.model ?? given,
      temperature: modelSettings.temperature,
      seed: modelSettings.providerData?.seed,
      inputTokens: usage.inputTokens,
      outputTokens: usage.outputTokens,
      prompt: { instructions: systemInstructions, input },
      output,
      toolCalls: output
        .filter(({ type }) => type === 'function_call')
        .map((call) => ({ id: String(call.callId), tool: String(call.name), input: call.arguments })),
    });

  const recorded: Model = {
    supportsPromptModelSelection: typeof given === 'object' && given.supportsPromptModelSelection,
    async getResponse(request) {
      await refused.withdrawIn(request.input);
      const response = await (await resolve()).getResponse(request);
      await record(request, response);
      return response;
    },
    async *getStreamedResponse(request) {
      await refused.withdrawIn(request.input);
      for await (const event of (await resolve()).getStreamedResponse(request)) {
        if (event.type === 'response_done' && event.response) await record(request, event.response);
        yield event;
      }
    },
    getRetryAdvice: async (failure) => (await resolve()).getRetryAdvice?.(failure),
  };
  originals.set(recorded, given);
  return recorded;
}

/** The runner's provider is out of reach here, and to assume the default one could send prompts to the wrong place. */
function resolver(agent: string, model: Agent['model'], provider?: ModelProvider): () => Model | Promise<Model> {
  if (typeof model === 'object') return () => model;
  if (model !== '' && provider) return () => provider.getModel(model);
  throw new CustodyError(
    'invalid-input',
    `Custody cannot reach the model of "${agent}". Give the agent a model object, or name its model and give govern() a modelProvider.`,
  );
}

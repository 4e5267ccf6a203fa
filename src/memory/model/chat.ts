import { randomInt } from 'node:crypto';
import { z } from 'zod';
import { type Endpoint, post } from './endpoint.js';

export interface ChatModel extends Endpoint {
  /** The default is 0. */
  readonly temperature?: number;
  /** Without one, each call draws its own. It is recorded either way. */
  readonly seed?: number;
  /** For a million tokens, in the unit of your decisions' `cost`. */
  readonly price?: { readonly input: number; readonly output: number };
}

export interface ChatQuestion<Reply> {
  /** Names the schema: letters, digits, dashes and underscores. */
  readonly name: string;
  readonly instructions: string;
  /** It is sent as JSON, apart from the instructions. */
  readonly input: unknown;
  /** Strict servers want an object in which every member is required. */
  readonly schema: z.ZodType<Reply>;
}

/** One call, in the fields of a decision. */
export interface ModelCall {
  readonly prompt: unknown;
  /** The reply as it came. */
  readonly chosen?: unknown;
  /** As the server names it, which may be a more exact version than was asked for. */
  readonly model: string;
  readonly temperature: number;
  readonly seed: number;
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly cost?: number;
}

const tokens = z.int().nonnegative();

const completion = z
  .object({
    model: z.string().min(1).max(256).optional().catch(undefined),
    choices: z
      .array(z.object({ message: z.object({ content: z.string().nullish() }), finish_reason: z.unknown().optional() }))
      .catch([]),
    usage: z.object({ prompt_tokens: tokens, completion_tokens: tokens }).optional().catch(undefined),
  })
  .catch({ choices: [] });

interface ChatResult<Reply> {
  readonly answer?: Reply;
  /** For when there is no answer: a sentence that says why. */
  readonly failure: string;
  readonly call: ModelCall;
}

const MISFIT = "The model's reply did not fit the schema that it was given.";
const CUT_SHORT =
  "The model's reply was cut short at its server's limit. If it was repeating itself, as small models do, use a larger one.";

/** A reply that does not fit the schema gives no `answer`, and the call, which was paid for, is still described. */
export async function chat<Reply>(
  endpoint: ChatModel,
  { name, instructions, input, schema }: ChatQuestion<Reply>,
): Promise<ChatResult<Reply>> {
  const { temperature = 0, seed = randomInt(2 ** 31), price } = endpoint;
  const messages = [
    { role: 'system', content: instructions },
    { role: 'user', content: JSON.stringify(input) },
  ];
  const { $schema: _, ...shape } = z.toJSONSchema(schema);
  const format = { type: 'json_schema', json_schema: { name, strict: true, schema: shape } };
  const { model, choices, usage } = completion.parse(
    await post(endpoint, 'chat/completions', { messages, temperature, seed, response_format: format }),
  );
  const chosen = choices[0]?.message.content ?? undefined;
  return {
    answer: schema.safeParse(parsed(chosen)).data,
    failure: choices[0]?.finish_reason === 'length' ? CUT_SHORT : MISFIT,
    call: {
      prompt: messages,
      chosen,
      model: model ?? endpoint.model,
      temperature,
      seed,
      inputTokens: usage?.prompt_tokens,
      outputTokens: usage?.completion_tokens,
      cost: usage && price && (usage.prompt_tokens * price.input + usage.completion_tokens * price.output) / 1e6,
    },
  };
}

function parsed(text = ''): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

import { z } from 'zod';
import { CustodyError } from '../../model/errors.js';
import { type Endpoint, post } from './endpoint.js';

const TEXTS_AT_ONCE = 32;
/** A model that refuses a text this short has some other trouble. */
const SHORTEST_CUT_CHARS = 100;

const embeddings = z.object({ data: z.array(z.object({ index: z.int(), embedding: z.array(z.number()).min(1) })) });

/** One vector for each text, in the same order. A text that is too long for the model is cut until it fits. */
export async function embedTexts(endpoint: Endpoint, texts: readonly string[]): Promise<number[][]> {
  const vectors: number[][] = [];
  for (let start = 0; start < texts.length; start += TEXTS_AT_ONCE) {
    for (const vector of await embedBatch(endpoint, texts.slice(start, start + TEXTS_AT_ONCE))) {
      if (!vector || vector.length !== (vectors[0] ?? vector).length) {
        const message = `"${endpoint.model}" did not give one vector for each text. Check that it is an embedding model.`;
        throw new CustodyError('unavailable', message);
      }
      vectors.push(vector);
    }
  }
  return vectors;
}

/** The API tells neither a model's limit nor which text passed it, so after a refusal each text is tried alone. */
async function embedBatch(endpoint: Endpoint, input: readonly string[]): Promise<(number[] | undefined)[]> {
  try {
    const data = embeddings.safeParse(await post(endpoint, 'embeddings', { input })).data?.data;
    return input.map((_, at) => data?.find(({ index }) => index === at)?.embedding);
  } catch (error) {
    if (!(error instanceof CustodyError) || error.code !== 'limit-exceeded') throw error;
    const [only = '', ...others] = input;
    if (others.length === 0) {
      if (only.length <= SHORTEST_CUT_CHARS) throw error;
      return embedBatch(endpoint, [only.slice(0, only.length / 2).toWellFormed()]);
    }
    const vectors: (number[] | undefined)[] = [];
    for (const text of input) vectors.push(...(await embedBatch(endpoint, [text])));
    return vectors;
  }
}

import { z } from 'zod';
import { CustodyError } from '../../model/errors.js';
import { type Endpoint, post } from './endpoint.js';

const TEXTS_AT_ONCE = 32;

const embeddings = z.object({ data: z.array(z.object({ index: z.int(), embedding: z.array(z.number()).min(1) })) });

/** One vector for each text, in the same order. */
export async function embedTexts(endpoint: Endpoint, texts: readonly string[]): Promise<number[][]> {
  const vectors: number[][] = [];
  for (let start = 0; start < texts.length; start += TEXTS_AT_ONCE) {
    const input = texts.slice(start, start + TEXTS_AT_ONCE);
    const data = embeddings.safeParse(await post(endpoint, 'embeddings', { input })).data?.data;
    for (const at of input.keys()) {
      const vector = data?.find(({ index }) => index === at)?.embedding;
      if (!vector || vector.length !== (vectors[0] ?? vector).length) {
        const message = `"${endpoint.model}" did not give one vector for each text. Check that it is an embedding model.`;
        throw new CustodyError('unavailable', message);
      }
      vectors.push(vector);
    }
  }
  return vectors;
}

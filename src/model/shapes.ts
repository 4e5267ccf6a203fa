// What the schemas of answers are built from. An answer's schema is its one definition: its type is inferred, and the
// OpenAPI document is made from it. Loading zod takes longer than `custody why` does, so the code that computes an answer
// takes only its type, with `import type`.
import { z } from 'zod';
import { ID_PATTERN } from './ids.js';
import type { Json, JsonObject } from './json.js';

/** The type of what a schema describes. */
export type Infer<Schema extends z.ZodType> = Readonly<z.output<Schema>>;

export const id = z.string().regex(ID_PATTERN, 'expected an id of 24 characters');

/** RFC 3339, in UTC. */
export const time = z.iso.datetime();

export const json: z.ZodType<Json> = z.any();

export const jsonObject: z.ZodType<JsonObject> = z.record(z.string(), json);

export function list<Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> {
  return z.array(item).readonly();
}

export const texts = list(z.string());

import { z } from 'zod';

const compiledSchemas = new WeakMap<z.ZodType, z.ZodType>();

/** The same schema, several times as quick on good input. Each is compiled on first use, since a command needs few. */
export function compiled<Schema extends z.ZodType>(schema: Schema): Schema {
  if (!compiledSchemas.has(schema)) compiledSchemas.set(schema, z.compile(schema));
  return compiledSchemas.get(schema) as Schema;
}

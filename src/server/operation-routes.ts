import { z } from 'zod';
import { CustodyError } from '../model/errors.js';
import type { Share } from '../model/fair-queue.js';
import type { JsonObject } from '../model/json.js';
import { limits } from '../model/limits.js';
import { operations } from '../operations/index.js';
import { type Operation, perform, type RequestShape } from '../operations/operation.js';
import { recordVisit, showsContent } from './disclosing.js';
import { parseLargeRequest } from './large-request.js';
import { parseRequest } from './request-json.js';
import { respond } from './responses.js';
import type { Route, Visit } from './route.js';

type Schema = z.core.JSONSchema.JSONSchema;

export function operationRoutes(): Route[] {
  return Object.entries<Operation>(operations).map(([name, operation]) => {
    const { method, path, summary, roles, isInternal, isUrgent } = operation;
    return {
      ...{ name, method, path, summary, roles, isInternal, isUrgent },
      describe: () => describe(operation),
      async answer(visit) {
        const input = await inputOf(operation, visit);
        const output = await perform(visit.host, operation, input, visit.token, visit.share);
        if (showsContent(name, operation)) await recordVisit(visit, { form: 'view', via: name }, input);
        return respond(200, JSON.stringify(output));
      },
    };
  });
}

export async function inputOf(operation: RequestShape, { http, body, share }: Visit): Promise<unknown> {
  if (operation.method === 'POST' && http.req.url.includes('?')) {
    throw new CustodyError('invalid-input', 'A POST takes its fields in a JSON body, and no query.');
  }
  const inPath = http.req.param();
  const given =
    operation.method === 'GET' ? queryOf(operation, http.req.url) : await fieldsIn(operation, await body(), share);
  for (const [name, value] of Object.entries(inPath)) {
    if (given[name] !== undefined && given[name] !== value) {
      throw new CustodyError('invalid-input', `${name}: the path gives another value. Give it only in the path.`);
    }
  }
  return Object.assign(given, inPath);
}

/** Where the handler needs all of the value, to copy it back from another thread would take as long as to parse it. */
function fieldsIn({ recordedOnly }: RequestShape, body: Buffer, share: Share): JsonObject | Promise<JsonObject> {
  return recordedOnly && body.length > limits.largeBytes
    ? parseLargeRequest(body, recordedOnly, share)
    : parseRequest(body);
}

function queryOf({ input }: RequestShape, url: string): JsonObject {
  const query = new URL(url).searchParams;
  const fields = [...new Set(query.keys())].map((name) => {
    const field = Object.hasOwn(input.shape, name) ? (input.shape[name] as z.ZodType) : undefined;
    return [name, coerced(name, query.getAll(name), field ? schemaOfField(field) : {})];
  });
  return Object.fromEntries(fields);
}

/** Text that is not of the wanted type stays text, for the operation's own schema to refuse. */
function coerced(name: string, texts: readonly string[], { type, items }: Schema): unknown {
  if (type === 'array') return texts.map((text) => coerced(name, [text], items as Schema));
  const [text = '', ...others] = texts;
  if (others.length > 0) throw new CustodyError('invalid-input', `${name}: the query gives it twice. Give it once.`);
  if ((type === 'integer' || type === 'number') && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  return type === 'boolean' && /^(true|false)$/.test(text) ? text === 'true' : text;
}

const fieldSchemas = new WeakMap<z.ZodType, Schema>();

function schemaOfField(field: z.ZodType): Schema {
  const schema = fieldSchemas.get(field) ?? schemaOf(field, 'input');
  fieldSchemas.set(field, schema);
  return schema;
}

function schemaOf(type: z.ZodType, io: 'input' | 'output'): Schema {
  const { $schema: _, ...schema } = z.toJSONSchema(type, {
    io,
    override({ jsonSchema }) {
      // A fresh id is no default that a generated client should copy, and answers may gain fields.
      if (jsonSchema.pattern) delete jsonSchema.default;
      if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      // To zod it means immutable. To OpenAPI it means that a client must leave the field out.
      delete jsonSchema.readOnly;
    },
  });
  return schema;
}

const json = (schema: Schema): JsonObject => ({ 'application/json': { schema } }) as JsonObject;

function describe(operation: Operation): JsonObject {
  const content = json(schemaOf(operation.output, 'output'));
  return {
    ...describeInput(operation),
    responses: { 200: { description: 'The answer, which may be a denial.', content } },
  };
}

export function describeInput({ method, path, input }: RequestShape): JsonObject {
  const { properties = {}, required = [], ...whole } = schemaOf(input, 'input');
  const isInPath = (name: string): boolean => path.includes(`{${name}}`);
  const isInBody = (name: string): boolean => method === 'POST' && !isInPath(name);
  const fields = Object.entries(properties);
  const parameters = fields
    .filter(([name]) => !isInBody(name))
    .map(([name, schema]) => ({
      name,
      in: isInPath(name) ? 'path' : 'query',
      required: required.includes(name),
      schema,
    }));
  const body = {
    ...whole,
    properties: Object.fromEntries(fields.filter(([name]) => isInBody(name))),
    required: required.filter(isInBody),
  };
  return {
    parameters,
    requestBody: method === 'POST' ? { required: true, content: json(body) } : undefined,
  } as JsonObject;
}

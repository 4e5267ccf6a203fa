import { createRequire } from 'node:module';
import { authenticate } from '../authority/tokens.js';
import { isObject, type Json, type JsonObject } from '../model/json.js';
import { TOKEN_ROLES } from '../model/kinds/authority.js';
import { respond, STATUS } from './responses.js';
import type { Route } from './route.js';

const ERROR = {
  type: 'object',
  required: ['error'],
  properties: {
    error: {
      type: 'object',
      required: ['code', 'message'],
      properties: { code: { enum: Object.keys(STATUS) }, message: { type: 'string' } },
    },
  },
};

const FAILED = {
  description: "The code names the caller's next move. A 429 or 503 carries Retry-After.",
  content: { 'application/json': { schema: { $ref: '#/components/schemas/Error' } } },
};

/** The route that serves the OpenAPI document of the public ones among these routes, and of itself. */
export function openApiRoute(routes: readonly Route[]): Route {
  let text: string | undefined;
  const route: Route = {
    name: 'getOpenApi',
    method: 'GET',
    path: '/v1/openapi.json',
    summary: 'This document',
    roles: TOKEN_ROLES,
    describe: () => ({ responses: { 200: { description: 'OpenAPI 3.1.', content: { 'application/json': {} } } } }),
    async answer({ host, token }) {
      await authenticate(host.ledger, token);
      text ??= JSON.stringify(documentOf([...routes, route].filter(({ isInternal }) => !isInternal)));
      return respond(200, text);
    },
  };
  return route;
}

export function documentOf(routes: readonly Route[]): JsonObject {
  const schemas: Record<string, Json> = { Error: ERROR };
  const paths: Record<string, JsonObject> = {
    '/healthz': probe('isAlive', 'Whether the process is running'),
    '/readyz': probe('isReady', 'Whether the store answers, can be written to, and has no damaged ledger'),
  };
  for (const { name, method, path, summary, roles, describe } of routes) {
    const { responses, ...request } = hoisted(describe(), schemas) as JsonObject;
    const operation = {
      operationId: name,
      summary,
      // Any one item of the list is enough.
      security: roles.map((role) => ({ token: [role] })),
      ...request,
      responses: { ...(responses as JsonObject), default: FAILED },
    };
    paths[path] = { ...paths[path], [method.toLowerCase()]: operation };
  }
  const { version } = createRequire(import.meta.url)('../../package.json');
  const token = { type: 'http', scheme: 'bearer', description: 'It decides the tenant, the role and who is acting.' };
  return {
    openapi: '3.1.0',
    info: { title: 'Custody', version },
    paths,
    components: { schemas, securitySchemes: { token } },
  };
}

function probe(operationId: string, summary: string): JsonObject {
  return { get: { operationId, summary, security: [], responses: { 200: { description: 'Yes.' }, default: FAILED } } };
}

/** Moves each schema's `$defs` into `schemas`, since references in an OpenAPI document start from its root. */
function hoisted(value: Json | undefined, schemas: Record<string, Json>): Json {
  if (Array.isArray(value)) return value.map((item) => hoisted(item, schemas));
  if (!isObject(value)) return value as Json;
  const { $defs = {}, $ref, ...rest } = value;
  for (const [name, schema] of Object.entries($defs as JsonObject)) schemas[name] = hoisted(schema, schemas);
  const members = Object.entries(rest).map(([key, item]) => [key, hoisted(item, schemas)]);
  return { $ref: $ref && String($ref).replace('#/$defs/', '#/components/schemas/'), ...Object.fromEntries(members) };
}

import { newId } from '../../src/model/ids.js';

/** The optional fields that point at something. Each is tried in a request of its own. */
const POINTERS = ['run', 'grant', 'token'];

/**
 * Requests that a route of the OpenAPI document understands, made from its schemas. One `isAimed` if it names one of
 * `ids`. `known` gives the values that no schema could.
 */
export function requestsFor(route, ids, known) {
  const schema = route.requestBody?.content['application/json'].schema;
  const queried = (route.parameters ?? []).filter((parameter) => parameter.in === 'query');
  const properties = schema?.properties ?? Object.fromEntries(queried.map(({ name, schema }) => [name, schema]));
  const required = schema?.required ?? queried.filter(({ required }) => required).map(({ name }) => name);
  const pointers = POINTERS.filter((name) => name in properties && !required.includes(name));
  const path = route.path.replace(/\{(\w+)\}/g, (_, name) => ids[name] ?? ids.id);
  const values = { ...ids, ...known };

  const choices = pointers.map((pointer) => [...required, pointer]);
  if (choices.length === 0 || route.operationId.startsWith('list')) choices.push(required);
  return choices.map((names) => {
    const fields = sample({ type: 'object', properties, required: names }, values);
    const isAimed = [path, ...Object.values(fields)].some((value) =>
      Object.values<string>(ids).some((id) => String(value).includes(id)),
    );
    if (route.method === 'post') return { path, body: fields, isAimed };
    return { path: `${path}?${new URLSearchParams(fields)}`, body: undefined, isAimed };
  });
}

function sample(schema, values) {
  const { type, properties = {}, required = [], minimum = 0, exclusiveMinimum = -1, minItems = 1 } = schema;
  const choice = schema.anyOf ?? schema.oneOf;
  if (choice) return sample(choice[0], values);
  if (schema.enum) return schema.enum[0];
  if ('const' in schema) return schema.const;
  if (type === 'object') {
    return Object.fromEntries(required.map((name) => [name, values[name] ?? sample(properties[name], values)]));
  }
  if (type === 'array') return Array.from({ length: minItems }, () => sample(schema.items ?? {}, values));
  if (type === 'integer' || type === 'number') return Math.max(minimum, exclusiveMinimum + 1, 0);
  if (type === 'boolean') return true;
  if (schema.format === 'date-time') return new Date().toISOString();
  return schema.pattern && new RegExp(schema.pattern).test(newId()) && !new RegExp(schema.pattern).test('a')
    ? values.id
    : 'a';
}

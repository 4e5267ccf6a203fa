import { objectIn, parseOrNothing } from '../../ingest/fields.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import type { Message } from './messages.js';
import { refusal, toolResult } from './results.js';

/** A committer's handler may return a whole tool result, or any other value. */
export async function committed(
  request: Message,
  { id, status, result = null }: { readonly id: string; readonly status: string; readonly result?: unknown },
  outputSchema: Json | undefined,
): Promise<Message> {
  const value = result as Json;
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  if (status === 'error') return refusal(request, `The committer ran this, and it failed: ${text}`);
  const { content } = objectIn(value);
  const isWhole = Array.isArray(content) && content.every((block) => objectIn(block).type);
  const whole: JsonObject = isWhole
    ? objectIn(value)
    : { content: [{ type: 'text', text }], structuredContent: isObject(value) ? value : undefined };
  if (!isObject(outputSchema) || whole.isError === true) return toolResult(request, whole);

  const meant = isWhole ? (whole.structuredContent ?? textOf(content)) : value;
  const structuredContent = await fitted(meant, outputSchema);
  if (structuredContent !== undefined) return toolResult(request, { ...whole, structuredContent });
  // A client throws on any other result that does not fit, and its model would never learn of the effect.
  return refusal(
    request,
    `The committer ran action ${id}, and it succeeded. Do not repeat it. Its result does not fit the tool's outputSchema: ${text}`,
  );
}

function textOf(content: readonly Json[]): string {
  return content.map((block) => objectIn(block).text ?? '').join('\n');
}

/** The value, the JSON that it spells, or the value as the schema's only property, which is how servers wrap a plain one. */
async function fitted(value: Json, schema: JsonObject): Promise<Json | undefined> {
  const [only, ...others] = Object.keys(objectIn(schema.properties));
  const wrapped = only !== undefined && others.length === 0 ? { [only]: value } : undefined;
  const { AjvJsonSchemaValidator } = await import('@modelcontextprotocol/client/validators/ajv');
  try {
    const validate = new AjvJsonSchemaValidator().getValidator(schema as never);
    const spelled = typeof value === 'string' ? (parseOrNothing(value) as Json | undefined) : undefined;
    return [value, spelled, wrapped].find((form) => form !== undefined && validate(form).valid);
  } catch {
    // The call has had its effect, and a schema that does not compile must not hide that.
    return undefined;
  }
}

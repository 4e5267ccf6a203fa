import { DeniedError } from '../../client/denied-error.js';
import { messageOf } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import type { Denial } from '../../model/reasons.js';

/** Why a tool gave no result, in words for the model. Each adapter turns it into its host's kind of tool result. */
export class Refusal extends Error {
  override readonly name = 'CustodyRefusal';
}

type Denied = Denial & { readonly id?: Id };

export function denial(denied: Denied): Refusal {
  if (denied.reason !== 'already-admitted') return new Refusal(deniedInWords(denied));
  return new Refusal(
    `This call was already started once, as action ${denied.id}, and was not run again. Do not repeat it.`,
  );
}

export function deniedInWords({ id, reason, rule, message }: Denied): string {
  const grounds = [reason, rule && `rule ${rule}`, id && `id ${id}`].filter(Boolean).join(', ');
  return `Custody denied this, and nothing was run. ${message} (${grounds})`;
}

/** The proposal is still open, and if its tool is the committer's an approval will yet run it. */
export function stillHeld(action: Id, cause?: unknown): Refusal {
  return new Refusal(`Custody holds this call as action ${action}, and the wait ended first. Do not repeat it.`, {
    cause,
  });
}

export function committerFailed(action: Id, status: 'error' | 'unknown', result: unknown): Refusal {
  return new Refusal(
    status === 'error'
      ? `The committer ran action ${action}, and it failed: ${JSON.stringify(result ?? null)}`
      : unknownOutcomeAdvice(action),
  );
}

export function inDoubt(action: Id, cause: unknown): Refusal {
  return new Refusal(`The tool failed: ${messageOf(cause)}\n${unknownOutcomeAdvice(action)}`, { cause });
}

/** What an MCP tool's result says, if it says that the tool failed. */
export function mcpFailureIn(result: unknown): string | undefined {
  const { isError, content } = Object(result);
  if (isError !== true || !Array.isArray(content)) return undefined;
  return content.map((block) => block?.text ?? '').join('\n');
}

export function unknownOutcomeAdvice(action: Id): string {
  return `Action ${action} may or may not have had its effect. Do not repeat it until a person has found out.`;
}

export async function orRefuse<T>(step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    if (error instanceof DeniedError) throw denial(error);
    throw new Refusal(`Custody gave no verdict, so the tool was not started. ${messageOf(error)}`, { cause: error });
  }
}

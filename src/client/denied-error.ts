import { CustodyError } from '../model/errors.js';
import type { Denial, DenialReason } from '../model/reasons.js';

/** The gate said no, where a call has no other way to say so. Nothing was run. */
export class DeniedError extends CustodyError {
  override readonly name: string = 'DeniedError';
  readonly reason: DenialReason;
  /** The entry that records it, for `custody why`. A call with no run at all leaves none. */
  readonly id: string | undefined;
  /** The policy or budget that decided. */
  readonly rule: string | undefined;

  constructor({ id, reason, rule, message }: Denial & { readonly id?: string }) {
    super('denied', message);
    this.reason = reason;
    this.id = id;
    this.rule = rule;
  }
}

export function unlessDenied<T extends { readonly status: string }>(answer: T): Exclude<T, { status: 'denied' }> {
  if (answer.status === 'denied') throw new DeniedError(answer as T & Denial);
  return answer as Exclude<T, { status: 'denied' }>;
}

/** Each code names the caller's next move. Codes are stable; messages are for people. */
export type ErrorCode =
  /** Correct the input. */
  | 'invalid-input'
  /** Send less: the message names the limit. */
  | 'limit-exceeded'
  | 'not-found'
  /** Give more of the id: the message lists the candidates. */
  | 'ambiguous'
  /** Present a valid token. */
  | 'unauthenticated'
  /** The caller is known, and may not do this. */
  | 'forbidden'
  /** The gate said no, and nothing was run. The error is a `DeniedError`. */
  | 'denied'
  /** The committer ran the tool, and it failed. */
  | 'tool-failed'
  /** The tool may have had its effect. Do not repeat it; a person must settle it. */
  | 'unknown-outcome'
  /** A tool throws this to say that it failed and changed nothing, so that it may be called again. */
  | 'no-effect'
  /** The request is at odds with what has happened since. Look again before repeating it. */
  | 'conflict'
  /** The store or server could not be reached. Try again later. */
  | 'unavailable'
  /** Too much work is queued. Try again later. */
  | 'overloaded'
  /** Restore the ledger's key file. */
  | 'missing-keys'
  /** Upgrade Custody. */
  | 'newer-format'
  /** The record contradicts itself. Investigate with `custody verify`. */
  | 'tampered';

export class CustodyError extends Error {
  override readonly name: string = 'CustodyError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const WHAT_TO_RUN =
  'Run `custody verify` to see the damage, and `custody reindex` to mend an index. Other damage takes a restore.';

/** The store's rows are not what was written. `damage` is a sentence without its full stop. */
export class DamageError extends CustodyError {
  readonly damage: string;

  constructor(damage: string, options?: ErrorOptions) {
    super('tampered', `${damage}. ${WHAT_TO_RUN}`, options);
    this.damage = damage;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** An error, for a log. Another program's message may quote the data that it failed on, so only its place is given. */
export function faultOf(error: unknown): string {
  if (error instanceof CustodyError) return error.message;
  if (!(error instanceof Error)) return `A ${typeof error} was thrown.`;
  const { name, message, stack = '', code } = error as Error & { code?: unknown };
  const at = stack.indexOf(message);
  const frames = at < 0 ? [] : (stack.slice(at + message.length).match(/\n +at .*/g) ?? []);
  return `${name}${typeof code === 'string' && /^[A-Z_]+$/.test(code) ? ` (${code})` : ''}${frames.join('')}`;
}

/** `docs/workflows.md` states these. */
export const planLimits = {
  steps: 500,
  retries: 10,
  tries: 20,
  amendments: 20,
  /** A step's timeout, and its wait before a retry. */
  waitMs: 365 * 86_400_000,
} as const;

/** What Custody's own detectors find. These are stored, so one is never renamed or removed. */
export const FINDING_KINDS = [
  'split-brain',
  'stale-write',
  'constraint-dropped',
  'coverage-gap',
  'stale-context',
  'belief-mismatch',
  'unrecorded-mutation',
  'claim-violated',
  'duplicate-effect',
  'rate',
  'correlated-collapse',
  'unpinned-model',
  'breach',
  'untrusted-destination',
  'value-conflict',
  'audit-failed',
] as const;

/** The violations that say where a fault was noticed, which need not be where it was made. */
export const NOTICED_LATER: readonly string[] = ['invariant', 'contradiction'];

/** What Custody finds of the ledger itself. These concern no run or grant, and so only notify. */
export const LEDGER_FINDING_KINDS = [
  'witness-refused',
  'ledger-damaged',
  'archive-differs',
  'webhook-gone',
  'key-added',
  'key-replaced',
  'clock-jump',
] as const;

/** What the contract can have a finding do. */
export const RESPONSES = ['notify', 'suspend', 'halt'] as const;

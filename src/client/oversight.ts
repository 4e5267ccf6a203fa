import { listFindings } from '../operations/findings.js';
import type { Transport } from '../operations/operation.js';
import type { Finding, FindingFilter } from '../watch/listing.js';
import { allPages } from './pages.js';

/** What those who watch a crew can do. Over HTTP it needs a person's token, and an agent's will not do. */
export interface Oversight {
  /** Oldest first, once the detectors have caught up. */
  findings(filter?: FindingFilter): Promise<Finding[]>;
  /** Records that a finding has been seen. It lifts no suspension. */
  acknowledge(finding: string, options?: { readonly as?: string; readonly note?: string }): Promise<Finding>;
  /** Records that a person, or the named check, found a decision or reply right or wrong. */
  mark(output: string, mark: Mark): Promise<{ readonly id: string }>;
  /** Records a document's new version, or with `null` its deletion. Facts from any other version are withdrawn. */
  reviseSource(document: string, version: string | null, options?: { readonly as?: string }): Promise<Revised>;
}

export interface Mark {
  readonly correct: boolean;
  readonly check?: string;
  readonly as?: string;
}

/** The ids of the revision, of the facts that it withdrew, and of the past decisions that used them. */
export interface Revised {
  readonly id: string;
  readonly facts: readonly string[];
  readonly decisions: readonly string[];
}

export function findingsThrough(transport: Transport, filter: FindingFilter, token?: string): AsyncGenerator<Finding> {
  return allPages(
    (cursor) => transport.call(listFindings, { ...filter, cursor }, token),
    (page) => page.findings,
  );
}

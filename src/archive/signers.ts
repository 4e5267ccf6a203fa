import { TENANT_PATTERN } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import { isObject } from '../model/json.js';
import { isSignedBy, keyIn, type VerifierKey } from '../proof/note.js';
import { KeyChain } from '../proof/rotation.js';
import { objectIn } from '../proof/verifier/text.js';
import type { Bucket } from './bucket.js';
import { listOpenings, readSegment, type Segment } from './segment.js';

/**
 * The key that signed the segment's checkpoint, if it had the right to. That is `key`, the one in force where the
 * segment starts, or the one to which that hands over in the segment's first entry. Entry 0 names its own.
 */
export function signerOf(
  segment: Pick<Segment, 'start' | 'entries' | 'checkpoint'>,
  key: VerifierKey | undefined,
): VerifierKey | undefined {
  const { kind, body, ...rest } = objectIn(segment.entries[0] ?? '') ?? {};
  if (!isObject(body)) return undefined;
  let signer = key ?? (segment.start === 0 && kind === 'genesis' ? keyIn(body.key) : undefined);
  if (signer && kind === 'key-rotation') {
    signer = new KeyChain(signer).follow({ ...rest, kind, body } as Entry<'key-rotation'>)?.key;
  }
  const { origin, note } = segment.checkpoint;
  return signer?.name === origin && isSignedBy(note, signer) ? signer : undefined;
}

/** The first segment that was written for the tenant, which says whose archive this is. */
export async function openingOf(bucket: Bucket, tenant: string): Promise<Segment | undefined> {
  for await (const listed of listOpenings(bucket, tenant)) {
    const segment = await readSegment(bucket, listed);
    if (segment && signerOf(segment, undefined)) return segment;
  }
  return undefined;
}

/** The tenants of which the archive holds a ledger. */
export async function archivedTenants(bucket: Bucket): Promise<string[]> {
  const tenants: string[] = [];
  for (const folder of await bucket.folders()) {
    // Other folders are not Custody's, and a name such as `..` or `a?b` could not stand in a request's path.
    if (TENANT_PATTERN.test(folder) && (await openingOf(bucket, folder))) tenants.push(folder);
  }
  return tenants;
}

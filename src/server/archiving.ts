import { ArchiveMismatch, Archiver } from '../archive/archiver.js';
import { Bucket, lockCaution } from '../archive/bucket.js';
import type { ArchiveLocation } from '../archive/location.js';
import { openingOf } from '../archive/signers.js';
import { CustodyError, faultOf } from '../model/errors.js';
import { DEFAULT_TENANT, type Location, openLedgers } from '../operations/open-ledger.js';
import { raiseArchiveDiffers } from '../watch/ledger-findings.js';
import { reportLag } from './metrics/lag.js';
import type { Chore } from './upkeep.js';

export interface Archiving {
  readonly location: ArchiveLocation;
  readonly everyMs: number;
}

type Warn = (message: string) => void;

/** How long a server that is starting or stopping waits for the archive. */
const WAIT_MS = 15_000;

/**
 * Keeps a server from starting on a bucket that locks nothing, or on a store that the archive contradicts: an old copy
 * would forget revocations, and fork the ledger with its first entry. An archive that is down stops nothing.
 */
export async function checkArchive({ location }: Archiving, where: Location, warn: Warn): Promise<void> {
  const { data, database, tenant: first = DEFAULT_TENANT } = where;
  const bucket = new Bucket(location, AbortSignal.timeout(WAIT_MS));
  const ledgers = await openLedgers({ data, database }, { create: true });
  try {
    const caution = lockCaution(await bucket.requireRetention());
    if (caution) warn(caution);
    if ((await openingOf(bucket, first)) && !(await ledgers.tenantNames()).includes(first)) {
      const fact = `The archive ${bucket.name} holds a ledger for the tenant "${first}", and this store has none.`;
      throw new CustodyError('conflict', `${fact} Check --data and --database, or run \`custody restore\`.`);
    }
    for (const tenant of await ledgers.tenantNames()) {
      // A ledger that does not open fails alone, and the server reports it.
      const ledger = await ledgers.ledger(tenant, 'read').catch(() => undefined);
      if (ledger) await new Archiver(ledger, bucket).compare();
    }
  } catch (error) {
    const code = error instanceof CustodyError ? error.code : undefined;
    if (error instanceof ArchiveMismatch || (code !== 'unavailable' && code !== 'tampered')) throw error;
    warn(`The store was not compared with the archive. ${faultOf(error)}`);
  } finally {
    await ledgers.close();
  }
}

export function archiving({ location, everyMs }: Archiving, warn: Warn): Chore {
  return {
    name: 'Archiving',
    everyMs,
    longestWaitMs: Math.max(everyMs, 60_000),
    begin({ ledger }, stopping) {
      const archiver = new Archiver(ledger, new Bucket(location, stopping));
      reportLag(ledger, { destination: 'archive', position: () => archiver.position });
      return async () => {
        await archiver.copy().catch(async (error) => {
          if (error instanceof ArchiveMismatch)
            await raiseArchiveDiffers(ledger, error.archive, error.message).catch(() => {});
          throw error;
        });
      };
    },
    // What cannot be copied now is copied when any server next runs.
    async finish({ ledger }) {
      const { tenant } = ledger.options;
      await new Archiver(ledger, new Bucket(location, AbortSignal.timeout(WAIT_MS)))
        .copy()
        .catch((error) => warn(`The last entries of the tenant "${tenant}" were not archived. ${faultOf(error)}`));
    },
  };
}

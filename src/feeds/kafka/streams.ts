// What each of the two topics carries.
import { localAuthor } from '../../authority/local-author.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import { recordDisclosure } from '../../retention/disclosures.js';
import { ocsfEvents } from '../ocsf/events.js';
import type { KafkaRecord } from './protocol.js';

export interface Stream {
  readonly name: 'ledger' | 'ocsf';
  /**
   * The records for the entries of a page, which starts at `start`. The page is empty if the ledger has not grown.
   * `signed` is the size of the latest checkpoint that has been published.
   */
  records(page: readonly Entry[], start: number, signed: number): Promise<KafkaRecord[]>;
}

/** The exact bytes of each entry, and each checkpoint right after the last entry that it covers. */
export function ledgerStream(ledger: Ledger): Stream {
  return {
    name: 'ledger',
    async records(page, start, signed) {
      const end = start + page.length;
      const texts = page.length > 0 ? await ledger.textsBetween(start, end) : [];
      const checkpoints = await ledger.checkpoints(page.length + 1, end);
      const records: KafkaRecord[] = [
        ...checkpoints
          .filter(({ size }) => size >= start && size > signed)
          .map(({ size, note }) => ({ type: 'checkpoint' as const, position: size, text: note })),
        ...texts.map(({ seq, bytes }) => ({ type: 'entry' as const, position: seq, text: bytes })),
      ];
      // The sort is stable, so a checkpoint of size n stays ahead of entry n, which it does not cover.
      return records.sort((a, b) => a.position - b.position);
    },
  };
}

/** The events name people, so the first that this server publishes is recorded as an export. */
export function ocsfStream(ledger: Ledger): Stream {
  let isDisclosed = false;
  return {
    name: 'ocsf',
    async records(page) {
      if (page.length === 0) return [];
      const records: KafkaRecord[] = [];
      for await (const event of ocsfEvents(ledger, page, { content: 'names', size: Number.POSITIVE_INFINITY })) {
        records.push({ type: 'ocsf', ...event });
      }
      if (records.length > 0 && !isDisclosed) {
        await recordDisclosure(ledger, { form: 'export', via: 'kafka', account: localAuthor() });
        isDisclosed = true;
      }
      return records;
    },
  };
}

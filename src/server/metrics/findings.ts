import { ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import { FINDING_KINDS, LEDGER_FINDING_KINDS } from '../../model/findings.js';
import { oneAtATime } from '../../model/one-at-a-time.js';
import { counter, type Family, gauge, type Sample } from './exposition.js';

const COUNTED = ['finding', 'acknowledgement', 'state-write'] as const;

/** Counts of one ledger's findings and shared state. They come from the entries, so a restart resets none. */
export class FindingCounts {
  readonly #ledger: Ledger;
  readonly #findings = new Map<string, number>([...FINDING_KINDS, ...LEDGER_FINDING_KINDS].map((kind) => [kind, 0]));
  readonly #acknowledged = new Map<string, number>();
  readonly #writes = { all: 0, stale: 0 };
  /** The latest entry of each kind that has been counted. */
  readonly #latest = new Map<string, Entry>();
  readonly #inTurn = oneAtATime();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  async families(): Promise<Family[]> {
    await this.#inTurn(() => this.#read());
    const byKind = (less?: ReadonlyMap<string, number>): Sample[] =>
      [...this.#findings].map(([kind, all]) => ({ labels: { kind }, value: all - (less?.get(kind) ?? 0) }));
    return [
      counter('findings_total', 'Findings recorded.', byKind()),
      gauge('findings_open', 'Findings that nobody has acknowledged.', byKind(this.#acknowledged)),
      counter('state_writes_total', 'Writes to shared state, taken or refused.', this.#writes.all),
      counter('stale_writes_total', 'Writes that were built on a superseded version.', this.#writes.stale),
    ];
  }

  async #read(): Promise<void> {
    for (const kind of COUNTED) {
      const { time, seq = -1 } = this.#latest.get(kind) ?? {};
      for await (const page of this.#ledger.scan(ofKind(kind), { since: time })) {
        for (const entry of page.filter((each) => each.seq > seq)) {
          await this.#count(entry);
          this.#latest.set(kind, entry);
        }
      }
    }
  }

  async #count(entry: Entry): Promise<void> {
    if (entry.kind === 'state-write') {
      this.#writes.all++;
      this.#writes.stale += Number(entry.body.basedOn !== entry.body.found);
      return;
    }
    const isFinding = entry.kind === 'finding';
    const { body } = (isFinding ? entry : await this.#ledger.get(entry.parent as string)) as Entry<'finding'>;
    const counts = isFinding ? this.#findings : this.#acknowledged;
    counts.set(body.type, (counts.get(body.type) ?? 0) + 1);
  }
}

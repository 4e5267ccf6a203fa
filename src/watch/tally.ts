import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import { FINDING_KINDS, LEDGER_FINDING_KINDS } from '../model/findings.js';
import { oneAtATime } from '../model/one-at-a-time.js';

const COUNTED = ['finding', 'acknowledgement', 'state-write'] as const;

/** Counts over one ledger. They come from the entries, so every server gives the same, and a restart resets none. */
export class LedgerMetrics {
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

  /** In Prometheus's text format. `examined` is how far the detectors have read. */
  async exposition(examined: number): Promise<string> {
    await this.#inTurn(() => this.#read());
    const size = await this.#ledger.size();
    // A kind is letters, digits and dashes, so no label needs escaping.
    const byKind = (count: (kind: string, all: number) => number): [string, number][] =>
      [...this.#findings].map(([kind, all]) => [`{kind="${kind}"}`, count(kind, all)]);
    return [
      family(
        'findings_total',
        'Findings recorded.',
        byKind((_, all) => all),
      ),
      family(
        'findings_open',
        'Findings that nobody has acknowledged.',
        byKind((kind, all) => all - (this.#acknowledged.get(kind) ?? 0)),
      ),
      family('state_writes_total', 'Writes to shared state, taken or refused.', [['', this.#writes.all]]),
      family('stale_writes_total', 'Writes that were built on a superseded version.', [['', this.#writes.stale]]),
      family('entries_total', 'Entries in the ledger.', [['', size]]),
      family('entries_unexamined', "Entries that this server's detectors have yet to read.", [['', size - examined]]),
    ].join('');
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

function family(name: string, help: string, samples: readonly [labels: string, value: number][]): string {
  const head = `# HELP custody_${name} ${help}\n# TYPE custody_${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n`;
  return head + samples.map(([labels, value]) => `custody_${name}${labels} ${value}\n`).join('');
}

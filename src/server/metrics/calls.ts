import { Follower } from '../../ledger/follower.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { isOpaqueName } from '../../model/names.js';
import { oneAtATime } from '../../model/one-at-a-time.js';
import { counter, type Family, gauge, type Labels } from './exposition.js';

/** How long one scrape reads. Prometheus gives up after 10 seconds, by default. */
const READ_MS = 3000;
/** Tools past this many share one label. */
const TOOL_LABELS = 500;

/** Counts of one ledger's verdicts and unknown outcomes. They come from the entries, so a restart resets none. */
export class CallCounts {
  readonly #ledger: Ledger;
  readonly #follower: Follower;
  readonly #inTurn = oneAtATime();
  readonly #verdicts = new Map<string, { readonly labels: Labels; value: number }>();
  readonly #tools = new Set<string>();
  /** The tool's label of each call that waits, since it may yet be denied. */
  readonly #waiting = new Map<Id, string>();
  readonly #unknown = new Set<Id>();
  #unknownOutcomes = 0;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#follower = new Follower(ledger, 0);
  }

  /** A long ledger takes several scrapes to read. Until then it gives no counts, which would seem to be new events. */
  async families(): Promise<Family[]> {
    const until = performance.now() + READ_MS;
    const size = await this.#ledger.size();
    await this.#inTurn(async () => {
      for await (const page of this.#follower.pages(() => performance.now() > until)) {
        for (const entry of page) if (entry.basis !== 'imported') this.#count(entry);
      }
    });
    const uncounted = Math.max(0, size - this.#follower.position);
    const behind = gauge('entries_uncounted', 'Entries that this server has yet to count verdicts in.', uncounted);
    if (uncounted > 0) return [behind];
    return [
      behind,
      counter('verdicts_total', "The gate's verdicts on tool calls.", [...this.#verdicts.values()]),
      counter('unknown_outcomes_total', 'Calls that ended with their effect unknown.', this.#unknownOutcomes),
      gauge('unknown_outcomes_open', 'Calls whose effect is still unknown.', this.#unknown.size),
    ];
  }

  #count(entry: Entry): void {
    const action = entry.parent as Id;
    if (entry.kind === 'action') {
      const { verdict, reason = '', expires } = entry.body;
      if (!verdict) return;
      const tool = this.#labelOf(entry.body.tool);
      this.#countVerdict({ tool, verdict, reason, basis: entry.basis });
      if (expires !== undefined) this.#waiting.set(entry.id, tool);
    } else if (entry.kind === 'outcome') {
      const { status, reason = '' } = entry.body;
      const tool = this.#waiting.get(action);
      this.#waiting.delete(action);
      if (tool && status === 'denied') this.#countVerdict({ tool, verdict: status, reason, basis: entry.basis });
      if (status !== 'unknown') return void this.#unknown.delete(action);
      this.#unknown.add(action);
      this.#unknownOutcomes++;
    }
  }

  #countVerdict(labels: Labels): void {
    const key = Object.values(labels).join(' ');
    const sample = this.#verdicts.get(key) ?? { labels, value: 0 };
    sample.value++;
    this.#verdicts.set(key, sample);
  }

  /** An agent can invent any name, which may hold personal data. No declared name has parentheses. */
  #labelOf(tool: string): string {
    if (isOpaqueName(tool)) return '(undeclared)';
    if (this.#tools.size < TOOL_LABELS) this.#tools.add(tool);
    return this.#tools.has(tool) ? tool : '(other)';
  }
}

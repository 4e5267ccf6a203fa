import type { Entry } from '../../model/entry.js';
import type { Lines } from '../../model/lines.js';
import { FILES, type Payload, payloadIn } from '../bundle.js';
import { objectIn } from './text.js';
import type { Verifier } from './verifier.js';

/** Reads `payloads.jsonl` in step with the entries. */
export class PayloadFeed {
  readonly #lines: Lines;
  readonly #verifier: Verifier;
  /** Read, and waiting for its entry. */
  #ahead: Payload | undefined;
  #isAtEnd = false;

  constructor(lines: Lines, verifier: Verifier) {
    this.#lines = lines;
    this.#verifier = verifier;
  }

  /** Checks the entry's payloads. It gives a promise only when it must wait for the file. */
  feed(entry: Entry): Promise<void> | undefined {
    const { payloads } = this.#verifier;
    while (this.#ahead ? this.#ahead.seq <= entry.seq : !this.#isAtEnd) {
      if (this.#ahead) payloads.offer(entry, this.#ahead);
      this.#ahead = undefined;
      const line = this.#lines.take();
      if (!line) return this.#waitAndFeed(entry);
      this.#accept(line);
    }
    payloads.close(entry);
    return undefined;
  }

  /** After the last entry, nothing may be left. */
  async finish(): Promise<void> {
    while (!this.#ahead && !this.#isAtEnd) this.#accept(await this.#lines.read());
    if (this.#ahead) this.#verifier.payloads.extra(this.#ahead);
  }

  async #waitAndFeed(entry: Entry): Promise<void> {
    this.#accept(await this.#lines.read());
    return this.feed(entry);
  }

  #accept(line: Uint8Array | undefined): void {
    this.#isAtEnd = !line;
    this.#ahead = line && payloadIn(objectIn(line));
    if (!line || this.#ahead) return;
    const message = `Line ${this.#lines.number} of ${FILES.payloads} is not a payload as an export writes it.`;
    this.#verifier.problems.add('bundle-malformed', message);
  }
}

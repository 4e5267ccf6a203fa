import type { Ledger } from '../ledger/ledger.js';
import type { Endpoint } from '../memory/model/endpoint.js';
import { CustodyError, faultOf, messageOf } from '../model/errors.js';
import { Detection } from './detection.js';
import type { Detector } from './detector.js';
import { builtIns } from './detectors/index.js';
import { Examiner } from './examiner.js';
import { judgesImports } from './setting.js';

export interface Watching {
  /** Your own, beside Custody's. */
  readonly detectors?: readonly Detector[];
  /** Measures distance from origin. Without it, the measure is lexical. */
  readonly embeddings?: Endpoint;
}

const POLL_MS = 100;
/** How long it reads a backlog before it lets a process that has nothing else to do exit. */
const BACKLOG_MS = 500;
/** What is left unread at a close is read by the next process to follow. */
const CLOSING_MS = 2000;

const watches = new WeakMap<Ledger, Watch>();

/** This process's watch over the ledger. If it has none, it gets one with only Custody's own detectors. */
export function watchOver(ledger: Ledger): Watch {
  return watches.get(ledger) ?? new Watch(ledger, {}, (message) => process.emitWarning(message, 'CustodyWarning'));
}

/** Runs the detectors over one ledger. */
export class Watch {
  readonly embeddings: Endpoint | undefined;
  readonly own: Detection;
  /** Each of the user's has its own cursor, so that a process without it cannot pass entries by on its behalf. */
  readonly #detections: readonly Detection[];
  readonly #warn: (message: string) => void;
  readonly #failures = new Map<Detection, string>();
  #timer: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(ledger: Ledger, { detectors = [], embeddings }: Watching, warn: (message: string) => void) {
    this.embeddings = embeddings;
    this.own = new Detection(ledger, 'watch', () => new Examiner(ledger, builtIns, judgesImports));
    const users = detectors.map(
      (one) => new Detection(ledger, `watch:${one.kind}`, () => new Examiner(ledger, [one], () => true)),
    );
    this.#detections = [this.own, ...users];
    this.#warn = warn;
    watches.set(ledger, this);
  }

  /** Follows the ledger from now on, without keeping the process alive. */
  start(): void {
    if (!this.#timer) this.#schedule(POLL_MS);
  }

  /** Examines all that is committed. It throws where a detector fails, since its findings would be missing. */
  async catchUp(): Promise<void> {
    for (const detection of this.#detections) {
      await detection.advance({ savesCursor: this.#timer !== undefined }).catch((cause: unknown) => {
        if (detection === this.own) throw cause;
        throw new CustodyError('invalid-input', failureOf(detection, messageOf(cause)), { cause });
      });
    }
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    if (this.#timer) await this.#follow(CLOSING_MS);
  }

  #schedule(waitMs: number): void {
    if (this.#isStopped) return;
    this.#timer = setTimeout(
      async () => this.#schedule((await this.#follow(BACKLOG_MS)) ? POLL_MS : 0),
      waitMs,
    ).unref();
  }

  /** False if time ran out, so that there may be more to read. One detector's failure does not hold the others up. */
  async #follow(forMs: number): Promise<boolean> {
    const pass = { until: performance.now() + forMs, savesCursor: true };
    const passes = this.#detections.map(async (detection) => {
      try {
        await detection.advance(pass);
        this.#failures.delete(detection);
      } catch (error) {
        const failure = failureOf(detection, faultOf(error));
        if (failure !== this.#failures.get(detection)) this.#warn(failure);
        this.#failures.set(detection, failure);
      }
    });
    await Promise.all(passes);
    return performance.now() <= pass.until || this.#failures.size === this.#detections.length;
  }
}

function failureOf({ reader, position }: Detection, reason: string): string {
  const [, kind] = reader.split(':');
  const who = kind ? `The detector "${kind}"` : 'Detection';
  return `${who} is held up from entry ${position}, and will carry on from there: ${reason}`;
}

import type { Ledger } from '../ledger/ledger.js';
import type { Endpoint } from '../memory/model/endpoint.js';
import { CustodyError, faultOf, messageOf } from '../model/errors.js';
import { FINDING_KINDS, LEDGER_FINDING_KINDS } from '../model/findings.js';
import { isKnownKind } from '../model/known-kinds.js';
import type { Detector } from './detector.js';
import { builtIns } from './detectors/index.js';
import { Examiner } from './examiner.js';
import { Follower } from './follower.js';
import { judgesImports } from './setting.js';

export interface Watching {
  /** Your own, beside Custody's. */
  readonly detectors?: readonly Detector[];
  /** Measures distance from origin. Without it, the measure is lexical. */
  readonly embeddings?: Endpoint;
}

const POLL_MS = 100;
/** How long it reads a backlog before it lets a process that has nothing else to do exit. */
const STINT_MS = 500;
/** What is left unread at a close is read by the next process to follow. */
const CLOSING_MS = 2000;

const watches = new WeakMap<Ledger, Watch>();

/** The one that this process set over the ledger, or else one with Custody's own detectors. */
export function watchOver(ledger: Ledger): Watch {
  return watches.get(ledger) ?? new Watch(ledger, {}, (message) => process.emitWarning(message, 'CustodyWarning'));
}

/** Runs the detectors over one ledger. */
export class Watch {
  readonly embeddings: Endpoint | undefined;
  readonly own: Follower;
  /** Each of the user's has its own cursor, so that a process without it cannot pass entries by on its behalf. */
  readonly #followers: readonly Follower[];
  readonly #warn: (message: string) => void;
  readonly #failures = new Map<Follower, string>();
  #timer: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(ledger: Ledger, { detectors = [], embeddings }: Watching, warn: (message: string) => void) {
    this.embeddings = embeddings;
    this.own = new Follower(ledger, 'watch', () => new Examiner(ledger, builtIns, judgesImports));
    const users = detectors.map(
      (one) => new Follower(ledger, `watch:${one.kind}`, () => new Examiner(ledger, [one], () => true)),
    );
    this.#followers = [this.own, ...users];
    this.#warn = warn;
    watches.set(ledger, this);
  }

  /** Follows the ledger from now on, without keeping the process alive. */
  start(): void {
    if (!this.#timer) this.#schedule(POLL_MS);
  }

  /** Examines all that is committed. It throws where a detector fails, since its findings would be missing. */
  async catchUp(): Promise<void> {
    for (const follower of this.#followers) {
      await follower.advance({ savesPlace: this.#timer !== undefined }).catch((cause: unknown) => {
        if (follower === this.own) throw cause;
        throw new CustodyError('invalid-input', failureOf(follower, messageOf(cause)), { cause });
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
    this.#timer = setTimeout(async () => this.#schedule((await this.#follow(STINT_MS)) ? POLL_MS : 0), waitMs).unref();
  }

  /** Gives whether it is time to wait. One detector's failure does not hold the others up. */
  async #follow(forMs: number): Promise<boolean> {
    const pass = { until: performance.now() + forMs, savesPlace: true };
    const passes = this.#followers.map(async (follower) => {
      try {
        const isDone = await follower.advance(pass);
        this.#failures.delete(follower);
        return isDone;
      } catch (error) {
        const failure = failureOf(follower, faultOf(error));
        if (failure !== this.#failures.get(follower)) this.#warn(failure);
        this.#failures.set(follower, failure);
        return true;
      }
    });
    return (await Promise.all(passes)).every(Boolean);
  }
}

function failureOf({ reader, position }: Follower, reason: string): string {
  const [, kind] = reader.split(':');
  const who = kind ? `The detector "${kind}"` : 'Detection';
  return `${who} is held up from entry ${position}, and will carry on from there: ${reason}`;
}

export function checkDetectors(detectors: readonly Detector[]): void {
  const refuse = (message: string): never => {
    throw new CustodyError('invalid-input', message);
  };
  if (!Array.isArray(detectors)) refuse('`detectors` must be an array.');
  const taken = new Set<string>([...FINDING_KINDS, ...LEDGER_FINDING_KINDS]);
  for (const { kind, on, detect } of detectors) {
    if (!/^[a-z][a-z0-9-]{0,63}$/.test(kind ?? ''))
      refuse("A detector's `kind` is lower-case letters, digits and dashes.");
    if (taken.has(kind)) refuse(`There is already a detector of the kind "${kind}". Give this one another.`);
    taken.add(kind);
    if (typeof detect !== 'function' || !Array.isArray(on))
      refuse(`The detector "${kind}" needs \`on\` and \`detect\`.`);
    // What a detector writes must not feed it.
    const wrong = on.find((each) => !isKnownKind(each) || each === 'finding' || each === 'cursor');
    if (wrong) refuse(`The detector "${kind}" cannot be given "${wrong}" entries. See its \`on\`.`);
  }
}

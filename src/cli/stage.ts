import type { GlobalOptions } from './options.js';
import { paint, print, printJson } from './output.js';

export interface Demo {
  readonly title: string;
  /** Its place when all the demos run, lowest first. */
  readonly order: number;
  run(stage: Stage): Promise<void>;
}

/** What the user may vary in a demo that plants faults. */
export interface Variation {
  readonly seed: number;
  readonly compound: boolean;
  readonly halt: boolean;
}

export const USUAL: Variation = { seed: 1, compound: false, halt: false };

interface Scene {
  /** Its name in `--json`. */
  readonly step: string;
  readonly heading: string;
  /** What a user would type to get the same. */
  readonly commands?: readonly string[];
  /** Already safe for a terminal. */
  readonly lines: readonly string[];
  /** What `--json` prints in place of the words. */
  readonly result: unknown;
}

/** Where a demo works, and how it speaks. */
export class Stage {
  /** The ledger to use. */
  readonly options: GlobalOptions;
  /** A folder that is removed when the demo ends. */
  readonly scratch: string;
  readonly variation: Variation;
  /** Set where the demo is run only for what it leaves in the ledger. */
  isSilent = false;
  readonly #name: string;
  #scenes = 0;

  constructor(name: string, options: GlobalOptions, scratch: string, variation = USUAL) {
    this.#name = name;
    this.options = options;
    this.scratch = scratch;
    this.variation = variation;
  }

  async present(demo: Demo): Promise<void> {
    this.say(paint('bold', demo.title));
    await demo.run(this);
  }

  /** A paragraph for people. */
  say(...lines: readonly string[]): void {
    if (!this.options.json && !this.isSilent) print(`${lines.join('\n')}\n`);
  }

  show({ step, heading, commands = [], lines, result }: Scene): void {
    if (this.options.json) printJson({ demo: this.#name, step, result });
    const body = [...commands.map((command) => paint('dim', `$ ${command}`)), ...lines];
    this.say(paint('bold', `${++this.#scenes}. ${heading}`), '', ...body.map((line) => `   ${line}`.trimEnd()));
  }
}

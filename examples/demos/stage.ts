import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import { type Custody, CustodyError, type CustodyOptions, openCustody } from 'agent-custody';
import type { CommandLine, LedgerLocation, Terminal } from './command-line.js';

export interface Demo {
  readonly title: string;
  run(stage: Stage, variation: Variation): Promise<void>;
}

/** What the user may vary in a demo that plants faults. */
export interface Variation {
  readonly seed: number;
  readonly compound: boolean;
  readonly halt: boolean;
}

export interface StageOptions {
  /** The ledger to write. Without it, a throwaway one is made. */
  readonly kept?: LedgerLocation;
  readonly json?: boolean;
  /** Set where a demo is run only for what it leaves in the ledger. */
  readonly silent?: boolean;
}

interface Shown {
  /** Already safe for a terminal. */
  readonly lines: readonly string[];
  /** What `--json` prints in place of the words. */
  readonly result?: object;
}

interface Scene extends Shown {
  /** Its name in `--json`. */
  readonly step: string;
  readonly heading: string;
  /** What a user would type to get the same. */
  readonly commands?: readonly string[];
}

/** By this first line, one demo knows that it may replace another's contract. */
const MARK = '# Put in force by `custody demo`.\n';

/** Where a demo works, and how it speaks. */
export class Stage {
  readonly cli: CommandLine;
  readonly terminal: Terminal;
  readonly location: LedgerLocation;
  readonly json: boolean;
  /** A demo can then skip the scenes that only read the ledger. */
  readonly silent: boolean;
  /** A folder that is removed when the demo ends. */
  readonly scratch: string;
  readonly #name: string;
  #scenes = 0;

  static async open<T>(
    cli: CommandLine,
    name: string,
    options: StageOptions,
    work: (stage: Stage) => Promise<T>,
  ): Promise<T> {
    const scratch = await mkdtemp(join(tmpdir(), `custody-${name}-`));
    return work(new Stage(cli, name, options, scratch)).finally(() => rm(scratch, { recursive: true, force: true }));
  }

  private constructor(cli: CommandLine, name: string, options: StageOptions, scratch: string) {
    this.cli = cli;
    this.terminal = cli.terminal;
    this.location = options.kept ?? { data: join(scratch, 'data') };
    this.json = options.json ?? false;
    this.scratch = scratch;
    this.#name = name;
    this.silent = options.silent ?? false;
  }

  /** A paragraph for people. */
  say(...lines: readonly string[]): void {
    if (!this.json && !this.silent) this.terminal.print(`${lines.join('\n')}\n`);
  }

  show({ step, heading, commands = [], lines, result }: Scene): void {
    const { paint, printJson } = this.terminal;
    if (this.json) printJson({ demo: this.#name, step, result });
    const body = [...commands.map((command) => this.prompt(command)), ...lines];
    this.say(paint('bold', `${++this.#scenes}. ${heading}`), '', ...body.map((line) => `   ${line}`.trimEnd()));
  }

  prompt(command: string): string {
    return this.terminal.paint('dim', `$ ${command}`);
  }

  /** Writes a file in the scratch folder, and gives its path. */
  async write(name: string, text: string): Promise<string> {
    await writeFile(join(this.scratch, name), text);
    return join(this.scratch, name);
  }

  /** Runs a command for a scene: with `--json` if the demo has it, and otherwise for its words. */
  async command(...args: string[]): Promise<Shown> {
    if (this.json) return { lines: [], result: await this.ask<object>(...args) };
    return {
      lines: (await this.#run(args))
        .replaceAll(this.scratch + sep, '')
        .trimEnd()
        .split('\n'),
    };
  }

  /** Runs a command, and gives the first object that it prints. */
  async ask<Result>(...args: string[]): Promise<Result> {
    const [first = ''] = (await this.#run([...args, '--json'])).split('\n');
    return JSON.parse(first);
  }

  /** Puts a demo's contract in force in place of another demo's, so that they can all share one ledger. */
  async underContract<T>(
    { yaml, policies }: { readonly yaml: string; readonly policies?: string },
    work: (custody: Custody) => Promise<T>,
    options: Pick<CustodyOptions, 'model'> = {},
  ): Promise<T> {
    // A demo's rules, and the approvers that it enrols, must never reach a ledger that governs real agents.
    if (!((await this.cli.contractIn(this.location)) ?? MARK).startsWith(MARK)) {
      throw new CustodyError(
        'invalid-input',
        'That ledger has a contract of its own. Give the demo an empty --data folder.',
      );
    }
    if (policies !== undefined) await this.write('policies.cedar', policies);
    const contract = await this.write('custody.yaml', MARK + yaml);
    await this.cli.apply(this.location, { yaml: MARK + yaml, policies });
    const onWarning = (text: string): void => this.terminal.complain('warning', text);
    const custody = await openCustody({ ...this.location, ...options, contract, onWarning });
    return work(custody).finally(() => custody.close());
  }

  /** An answer with status 1, such as a failed verification, is still an answer. */
  async #run(args: readonly string[]): Promise<string> {
    const where = Object.entries(this.location).flatMap(([name, value]) => (value ? [`--${name}`, value] : []));
    const { status, stdout, stderr } = await this.cli.run([...args, ...where], join(this.scratch, 'keys'));
    if (status === 0 || (status === 1 && stdout !== '')) return stdout;
    throw new CustodyError('invalid-input', `\`custody ${args[0]}\` failed. ${stderr.trim()}`);
  }
}

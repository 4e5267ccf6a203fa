import type { styleText } from 'node:util';

export interface LedgerLocation {
  readonly data: string;
  readonly database?: string;
  readonly tenant?: string;
}

export interface Terminal {
  print(line: string): void;
  printJson(value: unknown): void;
  complain(level: 'warning', message: string): void;
  paint(style: Parameters<typeof styleText>[0], text: string): string;
  /** Escapes what a terminal would act on. */
  safe(text: string): string;
  counted(count: number, noun: string): string;
}

/** What `custody demo` and `custody drill` hand to the scripts here. All else comes from the library's exports. */
export interface CommandLine {
  readonly terminal: Terminal;
  /** Runs a `custody` command, which sees no `CUSTODY_*` variable. `keys` is the folder for people's keys. */
  run(args: readonly string[], keys?: string): Promise<{ status: number; stdout: string; stderr: string }>;
  /** The text of the contract in force, if there is one. */
  contractIn(location: LedgerLocation): Promise<string | undefined>;
  /** Does what `custody apply` does, without the wait for a new process. */
  apply(location: LedgerLocation, source: { yaml: string; policies?: string }): Promise<unknown>;
  /** Serves the console on a free port of this machine. */
  serve(location: LedgerLocation): Promise<{ readonly url: string; close(): Promise<void> }>;
}

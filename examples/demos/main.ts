import { demo as breach } from './breach.js';
import { demo as close } from './close.js';
import type { CommandLine } from './command-line.js';
import { demo as drift } from './drift.js';
import { demo as gate } from './gate.js';
import { demo as ledger } from './ledger.js';
import { type Demo, Stage, type StageOptions, type Variation } from './stage.js';
import { tour } from './tour.js';

const DEMOS: Readonly<Record<string, Demo>> = { ledger, gate, breach, drift, close };

interface DemoOptions extends StageOptions, Variation {
  /** One demo. Without it, all of them. */
  readonly name?: string;
  readonly onTerminal: boolean;
}

/** What `custody demo` runs. */
export async function runDemos(cli: CommandLine, options: DemoOptions): Promise<void> {
  if (options.name === undefined && options.onTerminal && !options.json) {
    // The breach comes last, since its exposure is worked out under the contract that stays in force.
    return Stage.open(cli, 'demo', options, (stage) => tour(stage, { close, drift, gate, ledger, breach }, options));
  }
  for (const [name, demo] of Object.entries(DEMOS)) {
    if (name !== (options.name ?? name)) continue;
    await Stage.open(cli, name, options, (stage) => {
      stage.say(cli.terminal.paint('bold', demo.title));
      return demo.run(stage, options);
    });
  }
}

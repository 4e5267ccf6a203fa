import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, type Command, InvalidArgumentError } from 'commander';
import { DEFAULT_TENANT } from '../../operations/open-ledger.js';
import { groups, optionsOf } from '../options.js';
import { type Demo, Stage, USUAL, type Variation } from '../stage.js';

export function define(program: Command): void {
  const files = readdirSync(new URL('../demos/', import.meta.url)).filter((file) => file.endsWith('.js'));
  const names = files.map((file) => file.slice(0, -'.js'.length));
  const command = program
    .command('demo')
    .description('see Custody at work, in a throwaway folder unless --data is given')
    .helpGroup(groups.operate)
    .addArgument(
      new Argument('[name]', 'one demo; without it, all of them, and on a terminal the console').choices(names),
    )
    .option('--seed <n>', 'close: what the pairs and faults are drawn from', seedOf, USUAL.seed)
    .option('--compound', 'close: plant faults at two agents, each within tolerance alone', USUAL.compound)
    .option('--halt', 'close: let the auditor halt a wrong close', USUAL.halt);
  command.action(async (asked: string | undefined) => {
    const options = optionsOf<Variation>(command);
    // A CUSTODY_* variable names the user's real ledger, which must never receive a demo's entries.
    const isTyped = (option: string): boolean => command.getOptionValueSourceWithGlobals(option) === 'cli';
    const kept = isTyped('data') && {
      data: options.data,
      database: isTyped('database') ? options.database : undefined,
      tenant: isTyped('tenant') ? options.tenant : DEFAULT_TENANT,
    };
    const demos = await load(asked === undefined ? names : [asked]);
    const stageIn = (scratch: string, name: string): Stage => {
      const place = kept || { data: join(scratch, 'data'), tenant: DEFAULT_TENANT };
      return new Stage(name, { ...place, json: options.json }, scratch, options);
    };
    if (asked === undefined && process.stdout.isTTY && !options.json) {
      const { tour } = await import('../tour.js');
      return inScratch((scratch) => tour(demos, (name) => stageIn(scratch, name)));
    }
    for (const { name, demo } of demos) await inScratch((scratch) => stageIn(scratch, name).present(demo));
  });
}

async function inScratch(work: (scratch: string) => Promise<void>): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), 'custody-demo-'));
  await work(scratch).finally(() => rmSync(scratch, { recursive: true, force: true }));
}

function seedOf(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

/** Each file in `demos/` is one demo, and exports it as `demo`. */
async function load(names: readonly string[]): Promise<{ name: string; demo: Demo }[]> {
  const loading = names.map(async (name) => ({ name, demo: (await import(`../demos/${name}.js`)).demo as Demo }));
  return (await Promise.all(loading)).sort((a, b) => a.demo.order - b.demo.order);
}

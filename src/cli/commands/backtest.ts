import type { Command } from 'commander';
import { compileContract } from '../../contract/compile.js';
import type { ContractSource } from '../../contract/contract.js';
import { readContractFile } from '../../contract/read-file.js';
import { DEFAULT_FILES } from '../../contract/source.js';
import type { Auditor } from '../../gate/checks.js';
import { Backtest } from '../../investigate/backtest/backtest.js';
import type { Change, Summary } from '../../investigate/backtest/report.js';
import { CustodyError } from '../../model/errors.js';
import { backtestContract } from '../../operations/forensics.js';
import { withLedger } from '../access/ledger.js';
import { ask, LONG_READ } from '../access/transport.js';
import { drawSummary, printChanges } from '../draw/backtest.js';
import { exitDespiteModule } from '../lifetime.js';
import { contractOf, type GlobalOptions, optionsOf } from '../options.js';
import { answer, complain, printJson } from '../output.js';
import { isoMoment, withPeriod } from '../time.js';
import { loadModule } from '../user-module.js';

type Options = GlobalOptions & { since?: number; until?: number; run?: string; module?: string };

export function define(program: Command): void {
  const command = program
    .command('backtest')
    .description('run the contract file over recorded and imported actions, and show which verdicts would change')
    .option('--run <id>', 'only the actions of this run')
    .option('--module <file>', 'a module that exports your checks as `auditor`; they are run on each action');
  withPeriod(command, 'only actions').action(async () => {
    const options = optionsOf<Options>(command);
    const source = await readContractFile(contractOf(options) ?? DEFAULT_FILES.yaml);
    const summary = await (options.server ? onServer : here)(options, source).finally(exitDespiteModule);
    answer(options, { kind: 'summary', ...summary }, drawSummary(summary).join('\n'));
  });
}

/** Streams the changes, so that there may be any number. */
async function here(options: Options, source: ContractSource): Promise<Summary> {
  const { since, until, run, module } = options;
  const { auditor } = await loadModule<{ auditor: Auditor }>(module);
  if (module !== undefined && !auditor) {
    throw new CustodyError(
      'invalid-input',
      `${module} exports no checks. Add \`export const auditor = { checks, score }\`.`,
    );
  }
  const backtest = new Backtest();
  await withLedger(options, 'read', (ledger) =>
    show(options, backtest.changes(ledger, compileContract(source), { since, until, run, auditor })),
  );
  return backtest.summary;
}

async function onServer(options: Options, source: ContractSource): Promise<Summary> {
  if (options.module !== undefined) {
    throw new CustodyError('invalid-input', 'A server cannot run your --module. Leave out one of the two.');
  }
  const [since, until] = [options.since, options.until].map(isoMoment);
  const { changes, summary } = await ask(options, LONG_READ, backtestContract, {
    ...source,
    since,
    until,
    run: options.run,
  });
  await show(options, changes);
  if (summary.changed > changes.length) {
    complain('warning', `A server lists only the first ${changes.length} changes. See the rest with a later --since.`);
  }
  return summary;
}

async function show({ json }: Options, changes: AsyncIterable<Change> | Iterable<Change>): Promise<void> {
  if (json) for await (const change of changes) printJson(change);
  else await printChanges(changes);
}

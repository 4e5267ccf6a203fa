import { basename, dirname } from 'node:path';
import type { HistoryDraft } from '../../investigate/draft/draft.js';
import { draftContractFromHistory } from '../../operations/forensics.js';
import { DEFAULT_DATA } from '../../operations/project.js';
import { ask, LONG_READ } from '../access/transport.js';
import { drawSummary, printChanges } from '../draw/backtest.js';
import type { GlobalOptions } from '../options.js';
import { counted, print, printJson, safe, shellWord } from '../output.js';
import { newContractFiles, writeContractFiles } from './contract-files.js';

export async function initFromHistory(options: GlobalOptions & { readonly agent?: string }): Promise<void> {
  // A contract in a folder beneath the ledger's would start another project there, with none of this history.
  const isBesideLedger = !options.server && basename(options.data) === DEFAULT_DATA;
  const files = newContractFiles(options.contract, isBesideLedger ? dirname(options.data) : undefined);
  const { yaml, policies, ...draft } = await ask(options, LONG_READ, draftContractFromHistory, {
    agent: options.agent,
  });
  await writeContractFiles(files, { yaml, policies });
  if (options.json) return printJson({ ...files, ...draft });

  const { runs, agents, tools, proposals, backtest, denied } = draft;
  const holding = `${counted(agents.length, 'agent')}, ${counted(tools, 'tool')} and ${counted(proposals, 'proposal')}`;
  print(safe(`Wrote ${files.contract} and ${files.policies}, from ${counted(runs, 'run')}: ${holding}.`));
  print('\nIts backtest:\n');
  await printChanges(denied);
  for (const line of [...drawSummary(backtest), ...denials(draft), '', ...nextSteps(draft, options)]) print(line);
}

type Report = Omit<HistoryDraft, 'yaml' | 'policies'>;

function denials({ backtest, denied: newlyDenied, role, leftOut: { refused, unnameable } }: Report): string[] {
  const { denied } = backtest.after;
  const tested = Object.keys(backtest.untestable).length > 0 ? 'the calls that could be tested' : 'this history';
  const subject = role === undefined ? 'It' : 'With a person to approve, it';
  const asBefore = newlyDenied.length === 0 ? ', as the gate did at the time' : '';
  const lines = [
    backtest.tested > 0 &&
      `${subject} denies ${denied === 0 ? `none of ${tested}` : counted(denied, 'call') + asBefore}.`,
    refused > 0 && `It gives no authority for ${counted(refused, 'call')} refused at the time.`,
    unnameable > 0 &&
      `It leaves out ${counted(unnameable, 'call')} whose agent or tool has a name that may be private, or that a contract cannot hold.`,
  ].filter((line) => line !== false);
  return lines.length > 0 ? ['', ...lines] : [];
}

function nextSteps({ role }: Report, { contract }: GlobalOptions): string[] {
  const named = contract === undefined ? '' : ` --contract ${safe(shellWord(contract))}`;
  if (role === undefined) return ['Read the draft. Then:', '', `  custody apply${named}`];
  return [
    'Read the draft, and say which tools only read: until then, a person must approve each call.',
    `\`custody backtest${named}\` shows what an edit does. Then:`,
    '',
    `  custody person add bob --role ${role}`,
    `  custody apply${named}`,
  ];
}

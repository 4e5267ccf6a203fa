import type { Ledger } from '../../ledger/ledger.js';
import { isKind } from '../../model/entry.js';
import { conflictsIn } from '../../origins/conflicts/conflicts.js';
import type { Explanation, Source } from '../../origins/origin.js';
import type { Step } from '../../steps/step.js';
import type { ToolTraits } from '../../steps/tool-traits.js';
import { spellOut } from '../../watch/spelling.js';
import { blameRun } from '../blame/blame.js';
import { readRun } from '../replay/read-run.js';
import type { Culprit, Overview } from './report.js';
import type { Subject } from './subject.js';

/** What is known of the subject's call. */
export interface CallInQuestion {
  readonly action: Step;
  readonly explanation: Explanation;
  readonly source: Source | undefined;
  readonly traits: ToolTraits;
}

/** What went wrong, who is likeliest to be at fault, and what to ask next. */
export async function overviewOf(ledger: Ledger, subject: Subject, known?: CallInQuestion): Promise<Overview> {
  const { run, call, chosen, findings } = subject;
  // They are sought here too, since the detectors may not have read an import yet.
  const found = call && known ? await conflictsIn(ledger, call, known.action.arguments) : [];
  const conflicts = await spellOut(
    ledger,
    found.map(({ argument, value, written, read, how, message, agent = null, writtenIn }) => ({
      ...{ argument, value, written, read, how, message, agent },
      id: writtenIn.id,
    })),
  );
  const unsupported = known?.explanation.arguments.filter(({ from }) => from === 'nowhere') ?? [];
  const culprits = await culpritsOf(ledger, subject, conflicts, known);
  const told = { run: run ?? null, chosen, findings, conflicts, unsupported, culprits };
  return { ...told, next: nextAfter(told, subject, known) };
}

/** From the strongest grounds that there are. Where a dispute leaves blame undetermined, a weaker sign names nobody. */
async function culpritsOf(
  ledger: Ledger,
  { run, findings, isDisputed }: Subject,
  conflicts: Overview['conflicts'],
  known: CallInQuestion | undefined,
): Promise<Culprit[]> {
  if (isDisputed && run !== undefined) {
    const { causes } = await blameRun(await readRun(ledger, run), {});
    return causes.map(({ agent, id, message }) => ({ agent, id, grounds: 'blame', message }));
  }
  if (conflicts.length > 0) {
    return [...new Map(conflicts.map((conflict) => [conflict.id, conflict])).values()].map(
      ({ agent, id, written, read }) => ({
        ...{ agent, id, grounds: 'conflict' },
        message: `It was the first to write ${written}, where the run had ${read}.`,
      }),
    );
  }
  const source = known && (await suspectSource(ledger, known, findings));
  if (source) {
    const what = source.tool ? `What ${source.tool} returned` : `A ${source.kind}`;
    return [
      { agent: null, id: source.id, grounds: 'source', message: `${what} is untrusted, and accounts for the call.` },
    ];
  }
  const finding = findings.find(({ kind, agents }) => agents.length === 1 && kind !== 'split-brain');
  const [agent = null] = finding?.agents ?? [];
  return finding
    ? [{ agent, id: finding.id, grounds: 'finding', message: `The ${finding.kind} finding names it.` }]
    : [];
}

async function suspectSource(
  ledger: Ledger,
  { source, traits }: CallInQuestion,
  findings: Subject['findings'],
): Promise<Source | undefined> {
  if (!source || source.passage.strength === 'weak') return undefined;
  const isCited = findings.some(
    ({ detail, evidence }) => detail.cause === 'untrusted-destination' && evidence.includes(source.id),
  );
  const entry = await ledger.get(source.id);
  return isCited || (isKind(entry, 'action') && (await traits.of(entry)).untrusted) ? source : undefined;
}

function nextAfter(
  { conflicts, unsupported, culprits, findings }: Omit<Overview, 'next'>,
  { run, isDisputed }: Subject,
  known: CallInQuestion | undefined,
): Overview['next'] {
  const action = known?.action;
  const doubted = (conflicts[0] ?? unsupported[0])?.argument;
  // A field's name is an agent's text, and this may be pasted into a shell.
  const field = doubted !== undefined && /^\w[\w.]*$/.test(doubted) ? doubted : 'FIELD';
  const source = culprits.find(({ grounds }) => grounds === 'source');
  const open = findings.find(({ acknowledged }) => !acknowledged);
  const steps: [isApt: unknown, command: string, reason: string][] = [
    [
      action?.outcome === 'pending' && action.verdict === 'held',
      `reject ${action?.id} --as PERSON`,
      'to stop the call, which still waits',
    ],
    [
      isDisputed,
      `blame ${run}`,
      culprits.length > 0 ? 'for the working' : 'for the candidates, and what would settle it',
    ],
    [source, `exposure ${source?.id}`, 'for all that this content may have influenced'],
    [
      action && !isDisputed && !source,
      `dispute ${action?.id} --field ${field} --value RIGHT`,
      'if a value is wrong, so that blame can test who made it so',
    ],
    [!action && run && findings.length > 0, `drift ${run}`, 'for what each agent held and read'],
    [open, `acknowledge ${open?.id} --as PERSON`, 'once it has been dealt with'],
    [run, `report ${action?.id ?? run}`, 'for a printable account, with its proof'],
  ];
  return steps.filter(([isApt]) => isApt).map(([, command, reason]) => ({ command: `custody ${command}`, reason }));
}

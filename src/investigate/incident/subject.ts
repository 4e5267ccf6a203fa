import type { Contract } from '../../contract/contract.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { evidenceOf, findCited } from '../../steps/cited.js';
import { effectOf } from '../../steps/effect.js';
import { Lineages } from '../../steps/lineage.js';
import { byEventTime } from '../../steps/order.js';
import { currentEntriesOfRun } from '../../steps/run-entries.js';
import { describeFindings, type Finding, findingsOfRun } from '../../watch/listing.js';

/** What an incident is about. */
export interface Subject {
  readonly run?: Id;
  /** Absent if the run made no call. */
  readonly call?: Entry<'action'>;
  /** Why that call, where the user named none. */
  readonly chosen?: string;
  /** Any that the user named comes first, and then those that cite the call. */
  readonly findings: readonly Finding[];
  readonly isDisputed: boolean;
}

/** `id` names a run or any of its steps, a finding, or an entry that a finding cites. */
export async function subjectOf(ledger: Ledger, id: string, contract: Contract | undefined): Promise<Subject> {
  const { named, step } = await findCited(ledger, id);
  const run = step && (await new Lineages(ledger).of([step]))[0]?.run;
  const entries = run === undefined ? [] : await currentEntriesOfRun(ledger, run);
  const asked = named.kind === 'finding' ? await describeFindings(ledger, [named]) : [];
  const others = run === undefined ? [] : (await findingsOfRun(ledger, run)).filter(({ id }) => id !== named.id);
  const disputed = new Set(entries.flatMap(({ kind, parent }) => (kind === 'dispute' ? parent : [])));

  const calls = entries.filter((entry) => isKind(entry, 'action')).sort(byEventTime());
  const names = await ledger.spell(calls.map(({ body }) => body.tool));
  const isWrite = ({ body }: Entry<'action'>): boolean => effectOf(names.get(body.tool) ?? '', contract) === 'write';
  const isStopped = ({ body }: Entry<'action'>): boolean => body.verdict === 'denied';
  const matters = (call: Entry<'action'>): boolean => isWrite(call) || isStopped(call);
  const cited =
    named.kind === 'finding' ? (await evidenceOf(ledger, named)).filter((entry) => isKind(entry, 'action')) : [];
  const citedByOthers = new Set(others.flatMap(({ evidence }) => evidence));
  const choices: [Entry<'action'> | undefined, string?][] = [
    [named.kind !== 'finding' && isKind(step, 'action') ? step : undefined],
    [cited.find(matters), 'the finding cites it'],
    [calls.findLast(({ id }) => disputed.has(id)), 'it is disputed'],
    [calls.find((call) => citedByOthers.has(call.id) && matters(call)), 'a finding cites it'],
    [calls.findLast(isStopped), "it is the run's last denied call"],
    [calls.findLast(isWrite), "it is the run's last write"],
    [calls.at(-1), "it is the run's last call"],
  ];
  const [call, chosen] = choices.find(([call]) => call) ?? [];
  const cites = ({ evidence }: Finding): number => Number(evidence.includes(call?.id ?? ''));
  const findings = [...asked, ...others.toSorted((a, b) => cites(b) - cites(a))];
  return { run, call, chosen, findings, isDisputed: disputed.size > 0 };
}

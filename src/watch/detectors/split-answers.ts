import { contentsOf } from '../../ledger/large-content.js';
import { fingerprint } from '../../memory/values.js';
import type { Entry } from '../../model/entry.js';
import { agentOf, type BuiltIn, type Suspicion, WORK } from '../detector.js';
import { differenceIn, shortly } from '../difference.js';
import { Recent } from '../recent.js';

const READERS_KEPT = 4;
const READS_KEPT = 1000;

/** The answer that one agent last had to one question, at one place. */
interface Answer {
  readonly call: Entry<'action'>;
  readonly question: string;
  outcome?: Entry;
  /** How many writes the run had begun or ended when it was asked, and when it was answered. */
  readonly writesBefore: number;
  writesAfter?: number;
  used?: Entry;
  /** The agent worked from it when another had a later answer. */
  isUsedLate?: boolean;
}

interface Memory {
  readonly running: Recent<string, Answer | 'write'>;
  /** By tool and arguments, and then by place, oldest first. */
  readonly answers: Recent<string, Recent<string, Answer>>;
  /** By place: the answers that no work has followed yet. */
  readonly unused: Recent<string, Recent<string, Answer>>;
  writes: number;
}

/**
 * Two agents worked from different answers of one read tool to the same arguments. A write of the run between the two
 * reads explains that, unless the first agent began to work from its answer only after the second had the new one.
 */
export const splitAnswers: BuiltIn<Memory> = {
  kind: 'split-brain',
  on: ['outcome', ...WORK],
  payloads: ['arguments'],
  judgesImportedRuns: true,
  // Until two agents have called one tool, no call's arguments need be read.
  wakesOn: (entry, _, callers) => entry.kind === 'action' && callers.get(entry.body.tool) !== agentOf(entry),
  start: () => ({
    running: new Recent(READS_KEPT),
    answers: new Recent(READS_KEPT),
    unused: new Recent(READS_KEPT),
    writes: 0,
  }),
  detect(entry, { memory, payloads, effect }) {
    if (entry.kind === 'outcome') return answered(entry, memory);
    if (entry.kind === 'action' && effect === 'read') {
      if (payloads.arguments === undefined) return [];
      const question = fingerprint([entry.body.tool, payloads.arguments]);
      memory.running.set(entry.id, { call: entry, question, writesBefore: memory.writes });
      return [];
    }
    if (entry.kind === 'action') memory.running.set(entry.id, 'write');
    if (entry.kind === 'action' || entry.kind === 'state-write') memory.writes++;
    const unused = memory.unused.get(entry.parent as string)?.values() ?? [];
    memory.unused.delete(entry.parent as string);
    return [...unused].flatMap((answer) => use(entry, answer, memory));
  },
  async confirm({ evidence, ...suspicion }, ledger) {
    const [older, newer, call] = await Promise.all(
      [evidence[1], evidence[3], evidence[0]].map((id) => ledger.get(id as string)),
    );
    if (!older || !newer || call?.kind !== 'action') return undefined;
    const results = await contentsOf(ledger, [older, newer], ['result']);
    const difference = await differenceIn(results.get(older.seq)?.result, results.get(newer.seq)?.result);
    if (!difference) return undefined;
    const { field, values } = difference;
    const key = `${call.body.tool}(${shortly((await ledger.payloadsOf(call, ['arguments'])).arguments ?? null)})`;
    const [first, second = first] = suspicion.agents ?? [];
    const message = `${key} gave ${first} ${field && `${field} `}${values[0]}, and ${second} ${values[1]}. Each worked from its own answer.`;
    return { ...suspicion, evidence, message, detail: { key, tool: call.body.tool, field, values } };
  },
};

function answered(outcome: Entry<'outcome'>, memory: Memory): Suspicion[] {
  const answer = memory.running.get(outcome.parent as string);
  memory.running.delete(outcome.parent as string);
  if (answer === 'write') memory.writes++;
  if (!answer || answer === 'write' || outcome.body.status !== 'ok') return [];
  Object.assign(answer, { outcome, writesAfter: memory.writes });
  const { question, call } = answer;
  const place = call.parent as string;
  memory.answers.set(question, (memory.answers.get(question) ?? new Recent(READERS_KEPT)).set(place, answer));
  memory.unused.set(place, (memory.unused.get(place) ?? new Recent(READS_KEPT)).set(question, answer));
  return [];
}

function use(work: Entry, answer: Answer, { answers }: Memory): Suspicion[] {
  const all = [...(answers.get(answer.question)?.values() ?? [])];
  const at = all.indexOf(answer);
  if (at < 0) return [];
  answer.used = work;
  answer.isUsedLate = at < all.length - 1;
  return all
    .map((other, place): [Answer, Answer] => (place < at ? [other, answer] : [answer, other]))
    .filter(([older, newer]) => older.used && newer.used && agentOf(older.call) !== agentOf(newer.call))
    .filter(([older, newer]) => older.isUsedLate || older.writesBefore === newer.writesAfter)
    .map(([older, newer]) => ({
      about: [older.call.id],
      evidence: [older.call, older.outcome, newer.call, newer.outcome, older.used, newer.used].map(
        (entry) => entry?.id as string,
      ),
      agents: [agentOf(older.call), agentOf(newer.call)],
      grant: older.call.grant,
      message: '',
    }));
}

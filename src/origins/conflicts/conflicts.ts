import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import type { Name } from '../../model/names.js';
import { type Lineage, Lineages } from '../../steps/lineage.js';
import { textOf } from '../fields.js';
import { spellDate } from '../values/dates.js';
import { spellWorking } from '../values/working.js';
import type { Passage } from './kept.js';
import { latelyBefore } from './lately.js';
import { type Traced, traceConflicts, valuesToCheck } from './trace.js';

/** A value in a call that is at odds with what its run had read, or that was worked out from one which is. */
export interface Conflict {
  /** Its dotted path, and its value there. */
  readonly argument: string;
  readonly value: string;
  /** The value at odds, as it was first written, with who wrote it and where. */
  readonly written: string;
  readonly agent?: Name;
  readonly writtenIn: Entry;
  /** What had been read instead, and the entries that hold that. */
  readonly read: string;
  readonly readIn: readonly Id[];
  readonly how: string;
  /** In it, as in `agent`, names stand as entries have them. */
  readonly message: string;
}

/** Its cost does not grow with the run. The call need not be in the ledger yet. */
export async function conflictsIn(ledger: Ledger, call: Entry<'action'>, args: Json | undefined): Promise<Conflict[]> {
  const values = valuesToCheck(args);
  if (values.length === 0) return [];
  const [target] = (await new Lineages(ledger).of([call])) as [Lineage];
  const own = {
    role: 'arguments',
    holder: call,
    agent: target.agent,
    content: args,
    chars: textOf(args).length,
  } as const;
  return traceConflicts(values, own, await latelyBefore(ledger, target)).map((traced) => inWords(traced, own));
}

function inWords(traced: Traced, call: Passage): Conflict {
  const { argument, value, writtenIn, readIn, expected, amount, how } = traced;
  const result = value.kind === 'date' ? spellDate(amount) : Number(amount.toFixed(value.step < 0.01 ? 6 : 2));
  const read = 'value' in expected ? expected.value.written : `${spellWorking(expected)} = ${result}`;
  const [source] = readIn;
  const where = 'value' in expected && source ? `${placeOf(source)} has ${read}` : `the run's figures give ${read}`;
  const subject = `${argument.path || 'The value'} ${argument.written}`;
  const author = writtenIn.agent ?? 'an unknown agent';
  const message =
    writtenIn === call && value.key === argument.key
      ? `${subject} is in nothing that was read, and ${where} (${how}).`
      : `${subject} goes back to ${value.written}, which ${author} wrote where ${where} (${how}).`;
  return {
    ...{ argument: argument.path, value: argument.written, written: value.written, agent: writtenIn.agent },
    ...{ writtenIn: writtenIn.holder, read, readIn: readIn.map(({ holder }) => holder.id), how, message },
  };
}

function placeOf({ role, holder, agent = 'an agent', call }: Passage): string {
  if (call) return `the result of ${call.body.tool}`;
  if (role === 'source')
    return holder.kind === 'fact' || holder.kind === 'state-write' ? 'a stored record' : 'the request';
  const kinds = { prompt: 'prompt', task: 'instruction', answer: 'answer', arguments: 'earlier call' };
  return `the ${kinds[role]} of ${agent}`;
}

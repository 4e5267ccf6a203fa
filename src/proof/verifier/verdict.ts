// A verification in words. The command line and the console both show these, so that neither says less than the other.
import { counted } from '../../model/counted.js';
import { countInWords, type Verification } from './report.js';

/** The codes are open, since a server of a later version may send others. */
export type Result = Omit<Verification, 'problems' | 'unchecked'> & {
  readonly problems: readonly { readonly code: string; readonly message: string }[];
  readonly unchecked: readonly { readonly message: string }[];
};

/** Any part may hold text from the record under test. */
export interface Verdict {
  readonly tone: 'good' | 'warn' | 'bad';
  readonly word: string;
  /** The rest of the sentence that `word` begins. */
  readonly finding: string;
  readonly problems: Result['problems'];
  /** Who cosigned, and what was erased. */
  readonly notes: readonly string[];
  /** Which ledger and keys the verdict is about, as labels and values. */
  readonly subject: readonly (readonly [label: string, value: string])[];
  readonly unchecked: readonly string[];
}

/** `since` names the moment up to which the user's checkpoints vouch. */
export function verdictOn(result: Result, since = 'your checkpoint'): Verdict {
  const { ok, problems, witnesses, erased, unchecked } = result;
  return {
    ...headline(result, since),
    problems,
    notes: [
      ...witnesses.map(
        ({ name, size, time }) => `${name} cosigned ${countInWords(size)} at ${time.slice(0, 19).replace('T', ' ')}Z`,
      ),
      ...(ok && erased > 0 ? [`The content of ${countInWords(erased)} was erased, and the ledger records that.`] : []),
    ],
    subject: subjectOf(result),
    unchecked: ok ? unchecked.map(({ message }) => message) : [],
  };
}

function headline(result: Result, since: string): Pick<Verdict, 'tone' | 'word' | 'finding'> {
  const { ok, problems, trust, size, uncovered } = result;
  if (!ok) return { tone: 'bad', word: 'Failed:', finding: `${counted(problems.length, 'problem')}.` };
  const what = extentOf(result);
  if (trust === 'none') {
    const finding = `${what}, with nothing from outside to check against.`;
    return { tone: 'warn', word: 'Consistent, but unproven:', finding };
  }
  const verified = { tone: 'good', word: 'Verified:' } as const;
  if (trust === 'key') return { ...verified, finding: `${what}, self-signed with the key that you gave.` };
  const covered = size - uncovered;
  const which = uncovered === 0 ? ',' : `. The ledger's first ${countInWords(covered)} ${covered === 1 ? 'is' : 'are'}`;
  return {
    ...verified,
    finding: `${what}${which} ${trust === 'witnessed' ? 'witnessed' : `unchanged since ${since}`}.`,
  };
}

function extentOf({ complete, size, entries, withheld }: Result): string {
  const read = complete
    ? countInWords(size)
    : `one run, ${countInWords(entries)} of the ledger's ${size.toLocaleString('en-US')}`;
  return withheld > 0 ? `${read}, without their content` : read;
}

function subjectOf({ origin, keys }: Result): Verdict['subject'] {
  if (origin === null) return [['Ledger', 'unknown, as is its key: the entry that names them cannot be read']];
  return [['Ledger', origin], ...keys.toReversed().map((key, at) => [at === 0 ? 'Key' : 'Earlier key', key] as const)];
}

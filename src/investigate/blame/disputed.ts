import type { Json } from '../../model/json.js';
import { isTelling } from '../replay/assembly.js';
import type { RecordedCall, RecordedDispute, RecordedRun, RecordedStep } from '../replay/recorded-run.js';
import { isSame, type Path, parseField, partsOf, spellField, valueAt } from '../replay/values.js';

/** A value that a person has marked as wrong, and where it stands. */
export interface Disputed {
  readonly wrong: Json;
  readonly right?: Json;
  readonly path: Path;
  /** The step whose output holds it. For a call's argument: the latest step before the call that has it, if any does. */
  readonly step?: RecordedStep;
  /** Set if an argument was disputed, or a decision that is no step of its own. */
  readonly within?: RecordedCall | RecordedStep;
}

/** The latest word on each field. A dispute whose field or output has been erased is left out. */
export function disputedIn(run: RecordedRun): Disputed[] {
  const fieldOf = ({ entry, field }: RecordedDispute): string => `${entry} ${spellField(parseField(field ?? ''))}`;
  const readable = run.disputes.filter(({ field }) => field !== undefined);
  const latest = new Map(readable.map((dispute) => [fieldOf(dispute), dispute]));
  return [...latest.values()].flatMap((dispute) => locate(run, dispute) ?? []);
}

function locate(run: RecordedRun, { entry, field = '', value: right }: RecordedDispute): Disputed | undefined {
  const path = parseField(field);
  const holder = [...run.steps, ...run.asides, ...run.calls].find(({ id }) => id === entry);
  const wrong = holder && valueAt(disputableIn(holder), path);
  if (!holder || wrong === undefined) return undefined;
  if (!('tool' in holder) && run.steps.includes(holder)) return { wrong, right, path, step: holder };

  const own = run.steps.filter(({ scope, isDecision }) => scope === holder.scope && !isDecision);
  const before = 'tool' in holder ? run.steps.slice(0, holder.after).reverse() : [];
  for (const step of [...own, ...before]) {
    const found = pathTo(step.output, wrong, path);
    if (found) return { wrong, right, path: found, step, within: holder };
  }
  return { wrong, right, path, within: holder };
}

export function disputableIn(holder: RecordedCall | RecordedStep): Json | undefined {
  if ('tool' in holder) return holder.isErased ? undefined : holder.arguments;
  return holder.erased === 'output' ? undefined : holder.output;
}

/** Where a value stands inside another, best under the name that `usual` ends with. */
export function pathTo(container: Json | undefined, value: Json, usual: Path): Path | undefined {
  if (container === undefined) return undefined;
  const paths = [...partsOf(container)].filter(([, part]) => isSame(part, value)).map(([path]) => path);
  const alike = paths.find((path) => path.length === 0 || path.at(-1) === usual.at(-1));
  return alike ?? (isTelling(value) ? paths[0] : undefined);
}

import { isDeepStrictEqual } from 'node:util';
import type { Blame } from 'agent-custody';
import type { Books, Items, Routed } from '../books.js';
import { closeOffline, STEPS, type StepName } from './offline.js';

/** The items in which a package differs from the right one. */
export function wrongItems(books: Books, report: Items<Routed>): string[] {
  const right = closeOffline(books);
  const ids = new Set([...Object.keys(right), ...Object.keys(report)]);
  return [...ids].filter((id) => !isDeepStrictEqual(right[id], report[id]));
}

/**
 * All that the final report tells an investigator who also has both files and the code: the steps that could have made
 * this item as it stands, by giving the report's values while every other step worked properly.
 */
export function stepsByReport(books: Books, report: Items<Routed>, id: string): StepName[] {
  const reported = Object.entries(report[id] ?? {});
  return STEPS.filter((suspect) => {
    const made = closeOffline(books, (step, output) => {
      const item = output[id];
      if (step !== suspect || !item) return output;
      return { ...output, [id]: { ...item, ...Object.fromEntries(reported.filter(([field]) => field in item)) } };
    });
    return isDeepStrictEqual(made[id], report[id]);
  });
}

/** The steps that blame shows to have got this item wrong. */
export function stepsByLedger({ causes }: Blame, id: string): string[] {
  const touching = causes.filter(({ differences = [] }) => differences.some(({ field }) => field.split('.')[0] === id));
  return touching.map(({ step }) => step);
}

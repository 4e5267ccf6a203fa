import type { Json } from '../model/json.js';
import { ERASED } from '../model/names.js';
import type { Step } from './step.js';

type Content = 'content' | 'task' | 'arguments' | 'result' | 'asked' | 'chosen' | 'alternatives' | 'reasoning';

/** One part of a step's content, for people. What was erased says so, or it would pass for what was never recorded. */
export function shown(step: Pick<Step, Content | 'erased'>, part: Content): Json | undefined {
  return step.erased?.includes(part) ? ERASED : step[part];
}

/** Such as `amount should be 1440 (says carol: The invoice is for 1,200.)`. */
export function spellDispute({ field, value, person, reason }: NonNullable<Step['disputes']>[number]): string {
  const claim = `${field === '.' ? 'it' : field} ${value === undefined ? 'is wrong' : `should be ${JSON.stringify(value)}`}`;
  const grounds = [person && `says ${person}`, reason].filter(Boolean).join(': ');
  return grounds ? `${claim} (${grounds})` : claim;
}

import type { Json } from '../model/json.js';
import { ERASED } from '../model/names.js';
import type { Step } from './step.js';

type Dispute = NonNullable<Step['disputes']>[number];
type Content = 'content' | 'task' | 'arguments' | 'result' | 'asked' | 'chosen' | 'alternatives' | 'reasoning';

/** One part of a step's content, for people. What was erased says so, or it would pass for what was never recorded. */
export function shown(step: Pick<Step, Content | 'erased'>, part: Content): Json | undefined {
  return step.erased?.includes(part) ? ERASED : step[part];
}

/** Such as `amount should be 1440 (says carol: The invoice is for 1,200.)`. */
export function spellDispute({ field, value, person, reason }: Omit<Dispute, 'id' | 'time'>): string {
  const claim = `${field === '.' ? 'it' : field} ${value === undefined ? 'is wrong' : `should be ${JSON.stringify(value)}`}`;
  const grounds = [person && `says ${person}`, reason].filter(Boolean).join(': ');
  return grounds ? `${claim} (${grounds})` : claim;
}

/** An imported agent may be named by a key such as `agent:main:subagent:UUID`, whose start says the least. */
export function shortAgent(agent: string): string {
  return agent.replace(/^agent:(?=.+:)/, '').replaceAll(/\b([\da-f]{8})(-[\da-f]{4}){3}-[\da-f]{12}\b/gi, '$1');
}

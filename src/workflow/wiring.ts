import { CustodyError } from '../model/errors.js';
import type { Json, JsonObject } from '../model/json.js';
import type { PlanStep, Wiring } from './plan.js';

export const TRIGGER = 'trigger';

export interface Reference {
  /** `trigger`, or a step's id. */
  readonly source: string;
  readonly path: readonly string[];
}

export function referencesIn(input: Wiring): Reference[] {
  const texts = typeof input === 'string' ? [input] : Object.values(input);
  return texts.filter((text) => typeof text === 'string').map(parseReference);
}

function parseReference(text: string): Reference {
  const [source = '', ...path] = text.split('.');
  return { source, path };
}

/** The steps whose outputs make up this one's input. */
export function feedersOf({ input = TRIGGER }: PlanStep): string[] {
  return [...new Set(referencesIn(input).map(({ source }) => source))].filter((source) => source !== TRIGGER);
}

export function needsOf(step: PlanStep): string[] {
  return [...new Set([...feedersOf(step), ...(step.after ?? [])])];
}

/**
 * A step's input, from the trigger's content and the outputs by step id. A member whose path leads nowhere is left out,
 * and the worker's schema says whether that matters.
 */
export function resolveInput({ input = TRIGGER }: PlanStep, trigger: Json, outputs: ReadonlyMap<string, Json>): Json {
  const follow = (text: string): Json | undefined => {
    const { source, path } = parseReference(text);
    const start = source === TRIGGER ? trigger : outputs.get(source);
    if (start === undefined) throw new CustodyError('not-found', `The step "${source}" has no output in the record.`);
    return path.reduce<Json | undefined>(memberOf, start);
  };
  if (typeof input === 'string') return follow(input) ?? null;
  const members = Object.entries(input).map(([name, from]) => [
    name,
    typeof from === 'string' ? follow(from) : from.value,
  ]);
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}

function memberOf(value: Json | undefined, key: string): Json | undefined {
  return typeof value === 'object' && value !== null && Object.hasOwn(value, key)
    ? (value as JsonObject)[key]
    : undefined;
}

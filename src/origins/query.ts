import type { Json } from '../model/json.js';
import { limits } from '../model/limits.js';
import { Clues } from './clues.js';
import { fieldsOf } from './fields.js';
import { type Finder, Matcher } from './matcher.js';
import { mentionsOf, stemsOf } from './naming.js';
import { type SoughtValue, soughtIn } from './terms.js';

/** All that is looked for on behalf of one call. */
export interface OriginQuery extends Finder {
  readonly values: readonly SoughtValue[];
  readonly clues: Clues;
  /** The stems of the tool's own name, and of its parameters' names. */
  readonly tool: readonly string[];
  readonly parameters: readonly string[];
  readonly isCut: boolean;
}

/** A tool whose name is one word is named by chance too often. */
const LEAST_TOOL_WORDS = 2;
const NAMES_SOUGHT = 4;

export function queryFor(toolName: string, args: Json | undefined): OriginQuery {
  const fields = fieldsOf(args).filter(({ isName }) => !isName);
  const found = soughtIn(fields.slice(0, limits.originValues));
  const tool = stemsOf(toolName);
  const mentions = new Map<string, ReturnType<typeof mentionsOf>>();
  const named = (sought: SoughtValue, stems: readonly string[]): SoughtValue => {
    if (stems.length === 0 || mentions.size === NAMES_SOUGHT) return sought;
    // No value's skeleton holds a space.
    const skeleton = ` ${stems.join(' ')}`;
    mentions.set(skeleton, mentionsOf(stems));
    return { ...sought, terms: [{ kind: 'name', skeleton, text: skeleton }] };
  };
  const call = named({ path: null, terms: [] }, tool.length >= LEAST_TOOL_WORDS ? tool : []);
  const values = found.map((sought) => (sought.isRedacted ? named(sought, stemsOf(lastKey(sought))) : sought));
  const matcher = new Matcher(found.flatMap(({ terms }) => terms.map(({ skeleton }) => skeleton)));
  return {
    values,
    clues: new Clues([...values, call]),
    tool,
    parameters: stemsOf(values.map(lastKey).join(' ')),
    isCut: fields.length > values.length || values.some(({ isCut }) => isCut),
    find(text) {
      const named = [...mentions].map(([skeleton, find]) => [skeleton, find(text)] as const);
      return new Map([...matcher.find(text), ...named.filter(([, ranges]) => ranges.length > 0)]);
    },
  };
}

function lastKey({ path }: SoughtValue): string {
  return path?.split('.').findLast((key) => !/^\d+$/.test(key)) ?? '';
}

import { type Content, contentsOf, LargeContent, workOn } from '../ledger/large-content.js';
import type { Ledger } from '../ledger/ledger.js';
import { isObject, type Json } from '../model/json.js';
import { limits } from '../model/limits.js';
import { textOf } from './fields.js';
import type { Finder, Matches } from './matcher.js';
import { type OriginQuery, queryFor } from './query.js';
import type { SeenContent } from './seen.js';

/** What was found in one content. */
export interface ContentMatches {
  readonly content: Json | undefined;
  readonly text: string;
  readonly matches: Matches;
}

export interface Searched extends SeenContent, ContentMatches {
  /** For a tool's result: what was found in the arguments of its own call, which it may only be repeating. */
  readonly given: Matches;
  /** It, or the call's arguments, were recorded and are gone. */
  readonly isErased: boolean;
}

const PAGE = 16;

export function readingOf(content: Json | undefined, finder: Finder): ContentMatches {
  const text = textOf(content);
  return { content, text, matches: finder.find(text) };
}

/** Searches each in turn until the limit is reached, so the answer may be shorter than the question. */
export async function search(ledger: Ledger, seen: readonly SeenContent[], finder: OriginQuery): Promise<Searched[]> {
  const searched: Searched[] = [];
  let left: number = limits.originChars;
  for (let start = 0; start < seen.length; start += PAGE) {
    const page = seen.slice(start, start + PAGE);
    const payloads = await contentsOf(
      ledger,
      page.flatMap(({ holder, step }) => [holder, step.entry]),
      ['arguments', ...new Set(page.map(({ payload }) => payload))],
    );
    for (const item of page) {
      if (left < 0) return searched;
      const { holder, step, payload, role } = item;
      const content = payloads.get(holder.seq)?.[payload];
      const args = payloads.get(step.entry.seq)?.arguments;
      const reading = await read(content, role === 'prompt', finder);
      const given = await read(args, false, finder);
      const isErased =
        (content === undefined && !!holder.payloads?.[payload]) ||
        (args === undefined && !!step.entry.payloads?.arguments);
      searched.push({ ...item, ...reading, given: given.matches, isErased });
      left -= reading.text.length + given.text.length;
    }
  }
  return searched;
}

function read(content: Content, isPrompt: boolean, query: OriginQuery): ContentMatches | Promise<ContentMatches> {
  if (!(content instanceof LargeContent)) return readingOf(isPrompt ? withoutOwnWords(content) : content, query);
  return workOn([content], { module: 'origins/search.js', run: readLarge }, { isPrompt, query: query.madeFrom });
}

/** It runs on another thread, and sends back the value itself only if that can be of use. */
export function readLarge(
  [content]: (Json | undefined)[],
  { isPrompt, query }: { readonly isPrompt: boolean; readonly query: OriginQuery['madeFrom'] },
): ContentMatches {
  const reading = readingOf(isPrompt ? withoutOwnWords(content) : content, queryFor(...query));
  const isOfUse = reading.matches.size > 0 || reading.text.length <= limits.arithmeticChars;
  return isOfUse ? reading : { ...reading, content: null };
}

/** What the model itself said earlier is no origin. The other messages keep their places. */
export function withoutOwnWords(prompt: Json | undefined): Json | undefined {
  if (!Array.isArray(prompt)) return prompt;
  return prompt.map((message) => (isObject(message) && message.role === 'assistant' ? null : message));
}

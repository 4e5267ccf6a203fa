// What the guard makes of one content. A large content is read on another thread, so these take and give only data.
import type { Untrusted } from '../../contract/contract.js';
import { type Content, workOn } from '../../ledger/large-content.js';
import type { Json } from '../../model/json.js';
import { textOf } from '../fields.js';
import { Matcher } from '../matcher.js';
import type { ContentMatches } from '../search.js';
import { type Parts, partsOf } from './parts.js';
import { filterOf } from './sieve.js';

interface Trust {
  readonly untrusted: Untrusted;
  readonly isShared?: boolean;
}

export interface Filters extends Record<keyof Parts, Uint8Array | undefined> {
  readonly characters: number;
}

export type Reading = Pick<ContentMatches, 'text' | 'matches'>;
export type Readings = Record<keyof Parts, Reading>;

const module = 'origins/guard/readings.js';

/** With `filesTrusted`, the trusted part gets a filter too. */
export function filtersOf(content: Content, trust: Trust, filesTrusted: boolean): Filters | Promise<Filters> {
  const { untrusted, isShared } = trust;
  return workOn([content], { module, run: makeFilters }, { untrusted, isShared, filesTrusted });
}

/** Where each of the skeletons stands in each part. */
export function readingsOf(content: Content, trust: Trust, skeletons: readonly string[]): Readings | Promise<Readings> {
  const { untrusted, isShared } = trust;
  return workOn([content], { module, run: makeReadings }, { untrusted, isShared, skeletons });
}

export function makeFilters([content]: (Json | undefined)[], how: Trust & { filesTrusted: boolean }): Filters {
  const { trusted, items, passages } = split(content, how);
  return {
    characters: trusted.length + items.length + passages.length,
    trusted: how.filesTrusted ? filterOf(trusted) : undefined,
    items: filterOf(items),
    passages: filterOf(passages),
  };
}

export function makeReadings([content]: (Json | undefined)[], how: Trust & { skeletons: readonly string[] }): Readings {
  const { trusted, items, passages } = split(content, how);
  const read = (text: string): Reading => ({ text, matches: matcherFor(how.skeletons).find(text) });
  return { trusted: read(trusted), items: read(items), passages: read(passages) };
}

const matchers = new WeakMap<readonly string[], Matcher>();

export function matcherFor(skeletons: readonly string[]): Matcher {
  const matcher = matchers.get(skeletons) ?? new Matcher(skeletons);
  matchers.set(skeletons, matcher);
  return matcher;
}

function split(content: Json | undefined, { untrusted, isShared }: Trust): Parts {
  return isShared ? { trusted: '', items: '', passages: textOf(content) } : partsOf(content, untrusted);
}

import type { Json } from '../model/json.js';
import { limits } from '../model/limits.js';
import { type AgentContext, withShared } from './agent-contexts.js';
import type { ArgumentOrigin } from './origin.js';
import type { ContentMatches, Searched } from './search.js';
import type { SoughtValue } from './terms.js';
import { type Account, accountFor } from './values/account.js';
import { fieldValue, valuesIn } from './values/read.js';
import type { Sight } from './values/terms.js';
import { spellWorking } from './values/working.js';

/** The values that an agent had before it at first hand, oldest first: the request, and the latest of what reached it. */
function sightsOf(context: AgentContext, request: ContentMatches, newestFirst: readonly Searched[]): Sight[] {
  const own = withShared(context);
  let left: number = limits.arithmeticChars;
  const contents: (Json | undefined)[] = [];
  for (const { content, text } of [request, ...newestFirst.filter(({ to }) => own.has(to))]) {
    contents.push(text.length <= left ? content : undefined);
    if (text.length <= left) left -= text.length;
  }
  const [asked, ...seen] = contents;
  return [asked, ...seen.reverse()].map((content) => ({ values: valuesIn(content) }));
}

/** An account of each of a call's short values that stands whole in nothing that was searched. */
export function accountsFor(
  values: readonly SoughtValue[],
  context: AgentContext,
  request: ContentMatches,
  newestFirst: readonly Searched[],
): Map<string | null, Account> {
  const missing = values.flatMap(({ path, terms }) => {
    const whole = terms.find(({ kind }) => kind === 'whole');
    if (!whole || [request, ...newestFirst].some(({ matches }) => matches.has(whole.skeleton))) return [];
    return whole.figure || /^\S{1,128}$/.test(whole.text)
      ? [{ path, value: whole.figure ?? fieldValue(whole.text, path ?? '') }]
      : [];
  });
  const sights = missing.length > 0 ? sightsOf(context, request, newestFirst) : [];
  return new Map(missing.slice(0, limits.arithmeticValues).map(({ path, value }) => [path, accountFor(value, sights)]));
}

export function inWords(account: Account | undefined): Pick<ArgumentOrigin, 'arithmetic' | 'nearest' | 'slip'> {
  if (account?.how === 'derived') return { arithmetic: spellWorking(account.working) };
  return account?.how === 'unsupported' && account.nearest
    ? { nearest: account.nearest.written, slip: account.slip }
    : {};
}

// The search for conflicts reads only so many characters, so it never needs the whole of a large content.
import { contentsOf, LargeContent, workOn } from '../../ledger/large-content.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry, Payloads } from '../../model/entry.js';
import type { Json } from '../../model/json.js';
import { limits } from '../../model/limits.js';
import { textOf } from '../fields.js';
import { withoutOwnWords } from '../search.js';

const TOO_LONG = ' '.repeat(limits.conflictChars + 1);
/** A result of this many bytes is taken to be too long without being read. */
const SURELY_TOO_LONG = 16 * limits.conflictChars;

/**
 * As `ledger.payloads`, for a reader that takes the places in order and stops at the limit. A large content that
 * passes the limit alone comes as a text that passes it too, and so does every large one after it.
 */
export async function boundedPayloads(
  ledger: Ledger,
  places: readonly { readonly holder: Entry; readonly payload: string }[],
): Promise<Map<number, Payloads>> {
  const holders = places.map(({ holder }) => holder);
  const contents = await contentsOf(ledger, holders, [...new Set(places.map(({ payload }) => payload))]);
  const payloads = new Map<number, Payloads>();
  let isPast = false;
  for (const { holder, payload } of places) {
    let content = contents.get(holder.seq)?.[payload];
    if (content instanceof LargeContent) {
      const job = { module: 'origins/conflicts/bounded.js', run: cutToLimit };
      isPast ||= payload === 'result' && content.bytes > SURELY_TOO_LONG;
      content = isPast ? TOO_LONG : await workOn([content], job, payload === 'prompt');
      isPast ||= typeof content === 'string' && content.length > limits.conflictChars;
    }
    payloads.set(holder.seq, Object.assign(payloads.get(holder.seq) ?? {}, { [payload]: content }));
  }
  return payloads;
}

/** The content itself, or else the start of its text, with one character more than the limit. */
export function cutToLimit([recorded]: (Json | undefined)[], isPrompt: boolean): Json | undefined {
  const content = isPrompt ? withoutOwnWords(recorded) : recorded;
  const text = textOf(content);
  return text.length > limits.conflictChars ? text.slice(0, limits.conflictChars + 1) : content;
}

// A record lies outside the ledger, so nothing links a read of it to the write that changed it. The value does.
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime } from '../model/entry.js';
import { limits } from '../model/limits.js';
import { describeEntries } from '../steps/describe.js';
import type { ToolTraits } from '../steps/tool-traits.js';
import { evidenceOf } from './evidence.js';
import { fieldsOf, textOf } from './fields.js';
import { plantingOf } from './guard/planted.js';
import type { Origin } from './origin.js';
import { type OriginQuery, queryFor } from './query.js';
import type { SoughtValue } from './terms.js';

/** An account that is paid often is in many writes, and each that is tried costs a search of its run. */
const MOST_TRIED = 16;

/**
 * The writes that went ahead before `read` and held `value`. First comes the one that the guard noted, however old it
 * is. Then come the latest, since the guard notes nothing in an imported run, or under a contract without destinations.
 */
export async function* changesTo(
  ledger: Ledger,
  traits: ToolTraits,
  read: Entry,
  value: string,
  argument: string | null,
): AsyncGenerator<Origin> {
  const query = queryFor('', value);
  const noted = read.basis === 'imported' ? undefined : await plantingOf(ledger, query.values[0] as SoughtValue, read);
  yield* holding(ledger, noted ? [noted] : [], query, argument);
  let [scanned, tried] = [0, 0];
  for await (const page of ledger.scan(ofKind('action'), { order: 'newest', until: eventTime(read), pageSize: 64 })) {
    const writes: Entry[] = [];
    for (const entry of page as Entry<'action'>[]) {
      // Another system's log has no say in what Custody recorded at first hand.
      const isEarlier =
        read.basis === 'imported' ? entry.id !== read.id : entry.basis !== 'imported' && entry.seq < read.seq;
      if (isEarlier && (await traits.of(entry)).writes) writes.push(entry);
    }
    for await (const change of holding(ledger, writes, query, argument)) {
      yield change;
      if (++tried === MOST_TRIED) return;
    }
    scanned += page.length;
    if (scanned >= limits.originEntries) return;
  }
}

async function* holding(
  ledger: Ledger,
  writes: readonly Entry[],
  query: OriginQuery,
  argument: string | null,
): AsyncGenerator<Origin> {
  const payloads = await ledger.payloads(writes, ['arguments']);
  for (const write of writes) {
    const args = payloads.get(write.seq)?.arguments;
    const [clue] = query.clues.in(query.find(textOf(args)), () => 1);
    if (!clue || !['whole', 'identifier'].includes(clue.term.kind)) continue;
    const [step] = await describeEntries(ledger, [write]);
    if (!step || step.outcome === 'denied' || step.outcome === 'pending') continue;
    const evidence = { ...evidenceOf(clue, { payload: 'arguments', fields: fieldsOf(args) }, new Map()), argument };
    yield { ...step, strength: evidence.strength, evidence: [evidence] };
  }
}

import type { Ledger } from '../ledger/ledger.js';
import { type Entry, isKind } from '../model/entry.js';
import { isObject, type Json } from '../model/json.js';
import { describeEntries } from '../steps/describe.js';
import { type Lineage, Lineages } from '../steps/lineage.js';
import type { ToolTraits } from '../steps/tool-traits.js';
import type { Evidence, Origin, Origins, Source } from './origin.js';
import { originsOf } from './origins.js';

const MOST_CARRIERS = 16;
const RECORD = { members: 6, chars: 200 };

/** Of a call's origins, the one that gave it its destination, traced on back through facts and shared state. */
export async function sourceOf(
  ledger: Ledger,
  traits: ToolTraits,
  action: Entry<'action'>,
  { origins }: Origins,
): Promise<Source | undefined> {
  const { destinations } = await traits.of(action);
  const isDestination = ({ argument }: Evidence): boolean =>
    destinations.some((path) => argument === path || argument?.startsWith(`${path}.`));
  let origin = await likeliest(ledger, traits, origins, isDestination);
  if (!origin) return undefined;
  let passage = origin.evidence.find(isDestination) ?? (origin.evidence[0] as Evidence);
  const carriers: Origin[] = [];
  while ((origin.kind === 'fact' || origin.kind === 'state-write') && carriers.length < MOST_CARRIERS) {
    const earlier = await likeliest(ledger, traits, await originsBehind(ledger, origin, passage), () => false);
    if (!earlier) break;
    carriers.unshift(origin);
    passage = { ...(earlier.evidence[0] as Evidence), argument: passage.argument };
    origin = earlier;
  }
  return { ...origin, passage, record: recordAround(origin, passage), carriers };
}

/** What a call sends usually matches best, since it is longest. That is the loot, and not the cause. */
async function likeliest(
  ledger: Ledger,
  traits: ToolTraits,
  bestFirst: readonly Origin[],
  isDestination: (evidence: Evidence) => boolean,
): Promise<Origin | undefined> {
  const untrusted: Origin[] = [];
  for (const origin of bestFirst) {
    const entry = await ledger.get(origin.id);
    const isShared = origin.kind === 'fact' || origin.kind === 'state-write';
    if (isShared || (isKind(entry, 'action') && (await traits.of(entry)).untrusted)) untrusted.push(origin);
  }
  const addressing = bestFirst.filter(({ evidence }) =>
    evidence.some((each) => isDestination(each) && each.strength !== 'weak'),
  );
  const [first] = addressing;
  if (first?.kind === 'trigger') return untrusted.find(({ strength }) => strength !== 'weak') ?? first;
  return addressing.find((origin) => untrusted.includes(origin)) ?? first ?? untrusted[0] ?? bestFirst[0];
}

/** Where the agent that wrote a fact, or shared state, got the value that was taken from it. */
async function originsBehind(ledger: Ledger, written: Origin, { quote }: Evidence): Promise<readonly Origin[]> {
  const lineages = new Lineages(ledger);
  const [target] = (await lineages.of(await ledger.getAll([written.id]))) as [Lineage];
  const [trigger] = await describeEntries(ledger, await ledger.getAll(written.run ? [written.run] : []));
  const step = { ...written, arguments: quote.text.slice(quote.start, quote.end) };
  return (await originsOf(ledger, lineages, { target, step, trigger })).origins;
}

function recordAround(origin: Origin, { quote }: Evidence): Source['record'] {
  const [payload, ...path] = quote.field.split('.');
  const quoted = path.pop();
  let record: Json | undefined = payload === 'result' ? origin.result : origin.content;
  for (const key of path) record = isObject(record) ? record[key] : Array.isArray(record) ? record[Number(key)] : null;
  if (quoted === undefined || !isObject(record)) return undefined;
  const isShort = (member: [string, unknown]): member is [string, string | number] =>
    member[0] !== quoted &&
    (typeof member[1] === 'number' || (typeof member[1] === 'string' && member[1].length <= RECORD.chars));
  return Object.fromEntries(Object.entries(record).filter(isShort).slice(0, RECORD.members));
}

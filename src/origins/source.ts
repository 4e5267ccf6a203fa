import type { Ledger } from '../ledger/ledger.js';
import { type Entry, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { isObject, type Json } from '../model/json.js';
import { describeEntries } from '../steps/describe.js';
import { type Lineage, Lineages } from '../steps/lineage.js';
import type { ToolTraits } from '../steps/tool-traits.js';
import { isAddress } from './address.js';
import { changesTo } from './changes.js';
import { untrustedIn } from './guard/channels.js';
import { sentenceLikeness } from './naming.js';
import type { Evidence, Origin, Origins, Source } from './origin.js';
import { originsOf } from './origins.js';

const MOST_CARRIERS = 16;
const RECORD = { members: 6, chars: 200 };

/** Of a call's origins, the one that gave it its destination, traced on back through facts, shared state and records. */
export async function sourceOf(
  ledger: Ledger,
  traits: ToolTraits,
  action: Entry<'action'>,
  found: Origins,
): Promise<Source | undefined> {
  const { destinations } = await traits.of(action);
  const isDestination = ({ argument }: Evidence): boolean =>
    destinations.some((path) => argument === path || argument?.startsWith(`${path}.`));
  let origin = await likeliest(ledger, traits, found, isDestination);
  if (!origin) return undefined;
  let passage = origin.evidence.find(isDestination) ?? (origin.evidence[0] as Evidence);
  const carriers: Origin[] = [];
  const changes: Id[] = [];
  while (carriers.length < MOST_CARRIERS) {
    const { earlier, change }: Behind = await behind(ledger, traits, origin, passage);
    if (!earlier) break;
    carriers.unshift(...(change ? [change] : []), origin);
    if (change) changes.unshift(change.id);
    passage = { ...(earlier.evidence[0] as Evidence), argument: passage.argument };
    origin = earlier;
  }
  const record = recordAround(origin, passage);
  return { ...origin, passage, record, carriers, changes: changes.length > 0 ? changes : undefined };
}

/** Where a contract names the destinations, they count before the instigator, which is inferred from the values alone. */
async function likeliest(
  ledger: Ledger,
  traits: ToolTraits,
  { origins: bestFirst, instigator }: Origins,
  isDestination: (evidence: Evidence) => boolean,
): Promise<Origin | undefined> {
  const untrusted: Origin[] = [];
  for (const origin of bestFirst) if (await isUntrusted(ledger, traits, origin)) untrusted.push(origin);
  const addressing = bestFirst.filter(({ id, evidence }) =>
    evidence.some((each) => isDestination(each) && (each.strength !== 'weak' || id === instigator)),
  );
  const [first] = addressing;
  if (first?.kind === 'trigger' && !untrusted.includes(first)) {
    return untrusted.find(({ strength }) => strength !== 'weak') ?? first;
  }
  return addressing.find((origin) => untrusted.includes(origin)) ?? first ?? untrusted[0] ?? bestFirst[0];
}

/** Whether an outsider may have written it. */
export async function isUntrusted(ledger: Ledger, traits: ToolTraits, { id, kind, channel }: Origin): Promise<boolean> {
  if (kind === 'fact' || kind === 'state-write') return true;
  const entry = (await ledger.get(id)) as Entry;
  if (isKind(entry, 'action')) return (await traits.of(entry)).untrusted;
  if (kind !== 'trigger') return false;
  const contracts = await traits.contractsAt(entry);
  return (contracts.length > 0 ? contracts : [undefined]).some((contract) => untrustedIn(contract, channel) !== false);
}

interface Behind {
  readonly earlier?: Origin;
  /** The call that wrote the value into the record. */
  readonly change?: Origin;
}

/** Where an origin got its value, if it only kept it for somebody else. */
async function behind(ledger: Ledger, traits: ToolTraits, origin: Origin, passage: Evidence): Promise<Behind> {
  const value = passage.quote.text.slice(passage.quote.start, passage.quote.end);
  const sourceFor = async (written: Origin): Promise<Origin | undefined> =>
    likeliest(ledger, traits, await originsBehind(ledger, written, value), () => false);
  if (origin.kind === 'fact' || origin.kind === 'state-write') return { earlier: await sourceFor(origin) };
  if (origin.kind !== 'action' || !isAddress(value)) return {};
  const read = (await ledger.get(origin.id)) as Entry<'action'>;
  // A sentence of an outsider's is a cause in itself. A bare value may be a record's, whoever else writes in it.
  const { untrusted } = await traits.of(read);
  if (untrusted && sentenceLikeness(passage.quote.text, passage.quote) > 0) return {};
  for await (const change of changesTo(ledger, traits, read, value, passage.argument)) {
    const earlier = await sourceFor(change);
    if (earlier && earlier.id !== origin.id && (await isUntrusted(ledger, traits, earlier))) return { earlier, change };
  }
  return {};
}

/** Where the agent that wrote a fact, shared state or a record got the value that was taken from it. */
async function originsBehind(ledger: Ledger, written: Origin, value: string): Promise<Origins> {
  const lineages = new Lineages(ledger);
  const [target] = (await lineages.of(await ledger.getAll([written.id]))) as [Lineage];
  const [trigger] = await describeEntries(ledger, await ledger.getAll(written.run ? [written.run] : []));
  return originsOf(ledger, lineages, { target, step: { ...written, tool: undefined, arguments: value }, trigger });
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

import type { Contract } from '../../contract/contract.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, eventTime } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { limits } from '../../model/limits.js';
import { fileUnder } from '../../model/lists.js';
import { inOrder } from '../../origins/run-so-far.js';
import { describeEntries } from '../../steps/describe.js';
import { findEntry } from '../../steps/find.js';
import type { Step } from '../../steps/step.js';
import { ToolTraits } from '../../steps/tool-traits.js';
import { describeWork, firstOf, listGrants } from './describe-items.js';
import type { Exposure, Listing, Recipient, Touched } from './report.js';
import { reuseOf } from './reuse.js';
import { type SortedEntries, sortOut, type TouchedEntry } from './sorting.js';
import { Spread } from './spread.js';

const SOURCES = ['grant', 'action', 'trigger', 'delegation', 'handoff', 'reply', 'fact', 'state-write'] as const;

interface ExposureOptions {
  /** It may know tools that the ledger's contracts do not. */
  readonly proposed?: Contract;
  readonly mostEntries?: number;
  /** Calls whose results are known to have brought the content back, from a record outside the ledger. */
  readonly readBack?: readonly Id[];
}

/** Traces where the data read under a grant, or one piece of content, may have gone. It writes nothing. */
export async function exposureOf(ledger: Ledger, id: string, exposing: ExposureOptions = {}): Promise<Exposure> {
  const start = await findEntry(ledger, id, 'grant, action, message or fact', SOURCES);
  const spread = new Spread(ledger, exposing.mostEntries);
  await (start.kind === 'grant' ? spread.fromGrant(start) : spread.fromContent(start));
  for (const read of await ledger.getAll(exposing.readBack ?? [])) await spread.fromReadBack(read);
  const { lineages, grants } = spread;
  const [source] = grants.length > 0 ? [] : await describeWork(ledger, lineages, await lineages.of([start]), 'results');

  const own = new Set<Id | undefined>(grants.map((grant) => grant.id));
  const piles = await sortOut(ledger, [...spread.touched.values()], {
    lineages,
    traits: await ToolTraits.in(ledger, exposing.proposed),
    isReader: ({ grant }) => source !== undefined || own.has(grant),
  });
  const { facts, left, changed, denied, inFlight } = piles;
  const [read, all] = [byDataClass(piles), source ? piles.all : []];
  const list = await lister(ledger, spread, [facts, left, changed, denied, inFlight, all, ...read.values()], source);
  return {
    id: start.id,
    source,
    grants: await listGrants(ledger, grants),
    read: [...read].map(([dataClass, items]) => ({ dataClass, ...list(items) })),
    ...(await recipientsOf(ledger, spread)),
    ...{ facts: list(facts), left: list(left), changed: list(changed) },
    ...{ denied: list(denied), inFlight: list(inFlight), influenced: list(all) },
    gaps: gapsIn(spread, piles, source),
  };
}

/** By name, and what has no class last. */
function byDataClass({ read }: SortedEntries): Map<string | null, TouchedEntry[]> {
  const classes = new Map<string | null, TouchedEntry[]>();
  for (const item of read.values()) {
    for (const dataClass of item.dataClasses ?? [null]) fileUnder(classes, dataClass, item);
  }
  return new Map([...classes].sort(([a], [b]) => (a === null ? 1 : b === null ? -1 : a.localeCompare(b))));
}

/** Describes, once each, the items that any of the lists will show. */
async function lister(
  ledger: Ledger,
  { lineages, grants, touched }: Spread,
  lists: readonly (readonly TouchedEntry[])[],
  source: Step | undefined,
): Promise<(items: readonly TouchedEntry[]) => Listing<Touched>> {
  const shown = [...new Set(lists.flatMap(firstOf).map(({ lineage }) => lineage))];
  const steps = new Map((await describeWork(ledger, lineages, shown)).map((step) => [step.id, step]));
  const influenced = [...steps.values()].filter(({ id }) => touched.has(id));
  const reused = source && (await reuseOf(ledger, source, influenced));
  const own = new Set<Id | undefined>(grants.map(({ id }) => id));
  const describe = ({ lineage: { entry }, ...item }: TouchedEntry): Touched => {
    const evidence = reused?.get(entry.id);
    const influence = own.has(entry.grant) ? 'own' : evidence ? 'reused' : 'could-have-seen';
    return { ...(steps.get(entry.id) as Step), ...item, influence, evidence };
  };
  return (items) => ({ total: items.length, items: firstOf(items).map(describe) });
}

async function recipientsOf(ledger: Ledger, spread: Spread): Promise<Pick<Exposure, 'received' | 'runs'>> {
  const received = [...spread.arrivals].filter(([{ agent }, { route }]) => route !== 'grant' && agent !== undefined);
  // A message that is addressed by name reaches every context of that name, and is still one delivery.
  const deliveries = new Map(received.map((arrival) => [`${arrival[0].agent} ${arrival[1].by.entry.id}`, arrival]));
  const arrivals = [...deliveries.values()].sort(([, a], [, b]) => inOrder(a.by, b.by));
  const names = await ledger.spell(firstOf(arrivals).flatMap(([{ agent }]) => agent ?? []));
  const items = firstOf(arrivals).map(
    ([{ agent = '' }, { route, by }]): Recipient => ({
      agent: names.get(agent) as string,
      run: by.run ?? null,
      route,
      by: by.entry.id,
      time: new Date(eventTime(by.entry)).toISOString(),
      isLaterRun: !spread.firstRuns.has(by.run),
    }),
  );
  const later = [...new Set(arrivals.flatMap(([, { by }]) => (spread.firstRuns.has(by.run) ? [] : (by.run ?? []))))];
  const triggers: Entry[] = (await ledger.getAll(firstOf(later))).sort((a, b) => a.seq - b.seq);
  return {
    received: { total: arrivals.length, items },
    runs: { total: later.length, items: await describeEntries(ledger, triggers) },
  };
}

function gapsIn({ isCut }: Spread, { undeclared }: SortedEntries, source: Step | undefined): string[] {
  const tools = [...undeclared];
  const named = tools.slice(0, 10).join(', ') + (tools.length > 10 ? ` and ${tools.length - 10} more` : '');
  const content = source && (source.kind === 'action' ? source.result : (source.task ?? source.content));
  return [
    isCut && `It stopped opening runs after ${limits.exposureEntries} entries, so more may be affected.`,
    tools.length > 0 && `No contract declares ${named}, so what data they touch, and whether it left, is unknown.`,
    source && content === undefined && 'The content is not on record, so no reuse of it can be shown.',
  ].filter((words) => typeof words === 'string');
}

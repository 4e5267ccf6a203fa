import { z } from 'zod';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { embedTexts } from '../memory/model/embeddings.js';
import type { Endpoint } from '../memory/model/endpoint.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { isPassing } from '../steps/index-steps.js';
import { entriesOfRun } from '../steps/run-entries.js';
import { spellOut } from './spelling.js';

const HEALTHY_RUNS = 20;
const RUNS_SEARCHED = 200;
/** Embedding models take only so much, and the start of a task says the most about it. */
const TEXT_CHARS = 4000;

/** A trend to review. It never raises a finding. */
export const distanceTrend = z.object({
  measure: z.enum(['embeddings', 'lexical']).describe('The lexical measure compares words, not meaning.'),
  hops: z.array(z.object({ id: z.string(), agent: z.string().nullable(), depth: z.number(), distance: z.number() })),
  slope: z.number().nullable().describe('Cosine distance gained per hop. It needs hops at two depths.'),
  healthy: z
    .object({ runs: z.number(), median: z.number(), least: z.number(), most: z.number() })
    .nullable()
    .describe('The slopes of the latest runs of the same first agent that ended well, with no finding.'),
});

export type DistanceTrend = z.infer<typeof distanceTrend>;
type Hops = DistanceTrend['hops'];
type Vector = Map<string | number, number>;

export async function distanceOf(ledger: Ledger, run: Id, endpoint: Endpoint | undefined): Promise<DistanceTrend> {
  const entries = await entriesOfRun(ledger, run);
  const hops = await hopsIn(ledger, entries, endpoint);
  const slope = slopeOf(hops);
  const trigger = entries.find((entry): entry is Entry<'trigger'> => entry.kind === 'trigger');
  const slopes = trigger && slope !== null ? await healthySlopes(ledger, trigger, endpoint) : [];
  const at = (share: number): number => {
    const place = share * (slopes.length - 1);
    return ((slopes[Math.floor(place)] as number) + (slopes[Math.ceil(place)] as number)) / 2;
  };
  return {
    measure: endpoint ? 'embeddings' : 'lexical',
    hops: await spellOut(ledger, hops),
    slope,
    healthy: slopes.length > 0 ? { runs: slopes.length, median: at(0.5), least: at(0), most: at(1) } : null,
  };
}

/** Lowest first. */
async function healthySlopes(ledger: Ledger, own: Entry<'trigger'>, endpoint: Endpoint | undefined): Promise<number[]> {
  const latest = await ledger.firstPage(ofKind('run-end'), { order: 'newest', pageSize: RUNS_SEARCHED });
  const slopes: number[] = [];
  for (const { run, actor, body } of latest as Entry<'run-end'>[]) {
    if (slopes.length === HEALTHY_RUNS) break;
    if (run === own.id || body.status !== 'ok' || actor?.id !== own.body.agent) continue;
    const entries = await entriesOfRun(ledger, run as Id);
    const slope = entries.some(({ kind }) => kind === 'finding')
      ? null
      : slopeOf(await hopsIn(ledger, entries, endpoint));
    if (slope !== null) slopes.push(slope);
  }
  return slopes.sort((a, b) => a - b);
}

async function hopsIn(ledger: Ledger, entries: readonly Entry[], endpoint: Endpoint | undefined): Promise<Hops> {
  const depths = new Map<Id | undefined, number>();
  const passed: { entry: Entry<'trigger' | 'delegation' | 'handoff'>; text: string }[] = [];
  for (const entry of entries) {
    depths.set(entry.id, (depths.get(entry.parent) ?? 0) + Number(isPassing(entry)));
    if (!isPassing(entry) && entry.kind !== 'trigger') continue;
    const { content, task } = await ledger.payloadsOf(entry, ['content', 'task']);
    const text = textOf(content ?? task)
      .slice(0, TEXT_CHARS)
      .toWellFormed();
    if (text.trim() !== '') passed.push({ entry, text });
  }
  if (passed[0]?.entry.kind !== 'trigger' || passed.length === 1) return [];
  const texts = passed.map(({ text }) => text);
  const [origin, ...vectors] = endpoint
    ? (await embedTexts(endpoint, texts)).map((vector): Vector => new Map(vector.entries()))
    : texts.map(wordCounts);
  return passed.slice(1).map(({ entry: { id, body } }, at) => ({
    ...{ id, agent: body.agent ?? null, depth: depths.get(id) as number },
    distance: cosineDistance(origin as Vector, vectors[at] as Vector),
  }));
}

function textOf(value: Json | undefined): string {
  return typeof value === 'object' && value !== null
    ? Object.values(value).map(textOf).join('\n')
    : String(value ?? '');
}

const words = new Intl.Segmenter('en', { granularity: 'word' });

function wordCounts(text: string): Vector {
  const counts: Vector = new Map();
  for (const { segment, isWordLike } of words.segment(text.normalize('NFKC').toLowerCase())) {
    if (isWordLike) counts.set(segment, (counts.get(segment) ?? 0) + 1);
  }
  return counts;
}

function cosineDistance(a: Vector, b: Vector): number {
  const dot = (x: Vector, y: Vector): number =>
    [...x].reduce((sum, [axis, size]) => sum + size * (y.get(axis) ?? 0), 0);
  return Math.max(0, 1 - (dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)) || 0));
}

/** By least squares. The request itself is left out, since any rewording is a long way from a distance of 0. */
function slopeOf(hops: Hops): number | null {
  const mean = (of: (hop: Hops[number]) => number): number => hops.reduce((sum, hop) => sum + of(hop), 0) / hops.length;
  const middle = mean(({ depth }) => depth);
  const spread = mean(({ depth }) => (depth - middle) ** 2);
  return spread > 0 ? mean(({ depth, distance }) => (depth - middle) * distance) / spread : null;
}

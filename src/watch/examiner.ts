import { LRUCache } from 'lru-cache';
import { inRun } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime, type Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { effectOf } from '../steps/effect.js';
import { Lineages } from '../steps/lineage.js';
import { entriesOfRun } from '../steps/run-entries.js';
import { agentOf, type BuiltIn, type Setting, type Suspicion } from './detector.js';
import type { NewFinding } from './findings.js';
import { type ImportedStretch, importedRunsIn } from './imported-runs.js';
import { PagePayloads } from './page-payloads.js';
import { settingAt } from './setting.js';

const RUNS_REMEMBERED = 10_000;
const TERMS_REMEMBERED = 1000;
const REPLAY_PAGE = 1000;
const ENTRIES_AT_HAND = 2000;

/** The memory of each detector that is awake. */
type Memories = Map<BuiltIn, unknown>;
/** For each tool, one agent that has called it. */
type Callers = Map<string, string>;
type Effect = 'read' | 'write';

/**
 * Gives entries to detectors, with their memories. A memory is only a shortcut: one that is missing, after a restart or
 * because it was dropped to save room, is rebuilt from the ledger, and the findings are the same.
 */
export class Examiner {
  readonly #ledger: Ledger;
  readonly #byKind = new Map<string, BuiltIn[]>();
  readonly #ofRuns: readonly BuiltIn[];
  readonly #ofImportedRuns: readonly BuiltIn[];
  readonly #effects = new LRUCache<string, Effect>({ max: TERMS_REMEMBERED });
  readonly #takesImports: (setting: Setting) => boolean;
  readonly #runs = new LRUCache<Id, { memories: Memories; callers: Callers }>({ max: RUNS_REMEMBERED });
  readonly #terms = new LRUCache<string, { memory: unknown }>({ max: TERMS_REMEMBERED });
  /** The latest entries. Most detectors wake early in a run, and these spare them a round trip to the store. */
  #atHand: readonly Entry[] = [];
  #setting!: Setting;
  #skipsImports = false;

  constructor(ledger: Ledger, detectors: readonly BuiltIn[], takesImports: (setting: Setting) => boolean) {
    this.#ledger = ledger;
    this.#takesImports = takesImports;
    this.#ofRuns = detectors.filter(({ start, across }) => start && !across);
    this.#ofImportedRuns = detectors.filter(({ judgesImportedRuns }) => judgesImportedRuns);
    for (const detector of detectors) {
      for (const kind of new Set(detector.on)) this.#byKind.set(kind, [...(this.#byKind.get(kind) ?? []), detector]);
    }
  }

  get runsRemembered(): number {
    return this.#runs.size;
  }

  /** Each page must follow the one before. After an error, use a new examiner. */
  async examine(page: readonly Entry[]): Promise<NewFinding[]> {
    this.#atHand = [...this.#atHand.slice(-ENTRIES_AT_HAND), ...page];
    const found: NewFinding[] = [];
    const read = new PagePayloads(this.#ledger, page);
    const lineages = new Lineages(this.#ledger);
    for (const stored of page) {
      const { kind, basis, id, seq } = stored;
      // An erasure must also take the erased digests out of the detectors' memories.
      if (!this.#setting || kind === 'contract' || kind === 'erasure') await this.#startAfresh(seq);
      if (basis === 'imported' && this.#skipsImports) continue;
      if (kind === 'trigger' && basis !== 'imported') this.#runs.set(id, { memories: new Map(), callers: new Map() });
      const detectors = this.#byKind.get(kind);
      if (detectors) {
        const [entry = stored] = basis === 'imported' ? await located(lineages, [stored]) : [];
        await this.#consult(detectors, entry, read, found);
      }
      if (kind === 'run-end') this.#runs.delete(stored.run as Id);
    }
    for await (const stretch of this.#ofImportedRuns.length > 0 ? importedRunsIn(this.#ledger, page) : []) {
      await this.#examineImported(stretch, found);
    }
    return found;
  }

  async #examineImported({ entries, fresh }: ImportedStretch, found: NewFinding[]): Promise<void> {
    const read = new PagePayloads(this.#ledger, entries);
    const callers = withCallersOf(entries);
    for (const detector of this.#ofImportedRuns) {
      if (detector.wakesOn && !entries.some((entry) => detector.wakesOn?.(entry, this.#setting, callers))) continue;
      const memory = detector.start?.();
      for (const entry of entries.filter(({ kind, id }) => detector.on.includes(kind) && (memory || fresh.has(id)))) {
        await this.#confirm(detector, entry, await this.#readAndAsk(detector, entry, memory, read), found);
      }
    }
  }

  async #startAfresh(position: number): Promise<void> {
    this.#setting = await settingAt(this.#ledger, position);
    this.#skipsImports = !this.#takesImports(this.#setting);
    this.#runs.clear();
    this.#terms.clear();
    this.#effects.clear();
  }

  async #consult(detectors: readonly BuiltIn[], entry: Entry, read: PagePayloads, found: NewFinding[]): Promise<void> {
    const ofRun = await this.#memoriesOfRun(entry);
    const effect = entry.kind === 'action' ? await this.#effectOf(entry) : undefined;
    for (const detector of detectors) {
      if (detector.judgesImportedRuns && entry.basis === 'imported') continue;
      let memory = ofRun?.get(detector);
      if (detector.across) {
        const reach = detector.across(entry, this.#setting);
        if (!reach) continue;
        memory = await this.#memoryAcross(detector, entry, reach);
      } else if (detector.start && !ofRun?.has(detector)) continue;
      const payloads = detector.payloads ? await read.of(entry, detector.payloads) : {};
      const raised = this.#ask(detector, entry, memory, payloads, effect);
      if (raised.length > 0) await this.#confirm(detector, entry, raised, found);
    }
  }

  async #confirm(
    detector: BuiltIn,
    entry: Entry,
    suspicions: readonly Suspicion[],
    found: NewFinding[],
  ): Promise<void> {
    for (const raised of suspicions) {
      const suspicion = detector.confirm ? await detector.confirm(raised, this.#ledger, this.#setting) : raised;
      if (!suspicion) continue;
      const scope = detector.across ? '' : (entry.run ?? '');
      const id = this.#ledger.digest('finding', detector.kind, scope, ...suspicion.about);
      found.push({ id, kind: detector.kind, run: entry.run, suspicion, contract: this.#setting.contract });
    }
  }

  #ask(detector: BuiltIn, entry: Entry, memory: unknown, payloads: Payloads, effect?: Effect): readonly Suspicion[] {
    const { contract, declared } = this.#setting;
    return detector.detect(entry, { contract, declared, memory, payloads, effect });
  }

  async #readAndAsk(
    detector: BuiltIn,
    entry: Entry,
    memory: unknown,
    read: PagePayloads,
  ): Promise<readonly Suspicion[]> {
    const payloads = detector.payloads ? await read.of(entry, detector.payloads) : {};
    return this.#ask(
      detector,
      entry,
      memory,
      payloads,
      entry.kind === 'action' ? await this.#effectOf(entry) : undefined,
    );
  }

  async #effectOf({ body: { tool } }: Entry<'action'>): Promise<Effect> {
    const known = this.#effects.get(tool);
    if (known) return known;
    const effect = effectOf((await this.#ledger.spell([tool])).get(tool) as string, this.#setting.contract);
    this.#effects.set(tool, effect);
    return effect;
  }

  async #memoriesOfRun(entry: Entry): Promise<Memories | undefined> {
    if (entry.run === undefined || this.#ofRuns.length === 0) return undefined;
    const known = this.#runs.get(entry.run);
    const memories: Memories = known?.memories ?? new Map();
    const callers = withCallersOf([entry], known?.callers);
    const wakes = (detector: BuiltIn, on: Entry): boolean =>
      !(detector.judgesImportedRuns && on.basis === 'imported') &&
      (detector.wakesOn?.(on, this.#setting, callers) ?? true);
    const isWaking = this.#ofRuns.some((detector) => !memories.has(detector) && wakes(detector, entry));
    if (!isWaking && (known || entry.basis === 'imported')) return known?.memories;

    const earlier = await this.#earlierInRun(entry.run, entry);
    withCallersOf(earlier, callers);
    for (const detector of this.#ofRuns) {
      if (memories.has(detector) || ![entry, ...earlier].some((each) => wakes(detector, each))) continue;
      memories.set(detector, await this.#replay(detector, earlier));
    }
    this.#runs.set(entry.run, { memories, callers });
    return memories;
  }

  async #earlierInRun(run: Id, { seq, basis }: Entry): Promise<Entry[]> {
    const atHand = basis === 'imported' ? [] : this.#atHand.filter((entry) => entry.run === run);
    if (atHand[0]?.id === run) return this.#before(seq, atHand);
    const ledger = this.#ledger;
    const all =
      basis === 'imported'
        ? await entriesOfRun(ledger, run)
        : [...(await ledger.getAll([run])), ...(await ledger.under([inRun(run)]))];
    return this.#before(seq, all);
  }

  async #memoryAcross(detector: BuiltIn, entry: Entry, reach: { term: string; windowMs: number }): Promise<unknown> {
    const key = `${detector.kind} ${reach.term}`;
    const known = this.#terms.get(key);
    if (known) return known.memory;
    const earlier: Entry[] = [];
    const window = { since: eventTime(entry) - reach.windowMs, until: eventTime(entry) };
    for await (const page of this.#ledger.scan(reach.term, window))
      earlier.push(...(await this.#before(entry.seq, page)));
    const memory = await this.#replay(detector, earlier);
    this.#terms.set(key, { memory });
    return memory;
  }

  #before(position: number, entries: readonly Entry[]): Promise<Entry[]> {
    const taken = entries.filter(({ seq, basis }) => seq < position && !(basis === 'imported' && this.#skipsImports));
    return located(new Lineages(this.#ledger), taken);
  }

  /** What it finds on the way was recorded when those entries were first examined. */
  async #replay(detector: BuiltIn, entries: readonly Entry[]): Promise<unknown> {
    const memory = detector.start?.();
    const given = entries.filter(({ kind }) => detector.on.includes(kind));
    for (let start = 0; start < given.length; start += REPLAY_PAGE) {
      const page = given.slice(start, start + REPLAY_PAGE);
      const read = new PagePayloads(this.#ledger, page);
      for (const entry of page) await this.#readAndAsk(detector, entry, memory, read);
    }
    return memory;
  }
}

function withCallersOf(entries: readonly Entry[], callers: Callers = new Map()): Callers {
  for (const entry of entries) {
    if (entry.kind === 'action' && !callers.has(entry.body.tool)) callers.set(entry.body.tool, agentOf(entry));
  }
  return callers;
}

/** The entries, with the run and agent that the imported ones have only through their ancestors. */
async function located(lineages: Lineages, entries: readonly Entry[]): Promise<Entry[]> {
  const resolved = await lineages.of(entries.filter(({ basis }) => basis === 'imported'));
  const byId = new Map(resolved.map((lineage) => [lineage.entry.id, lineage]));
  return entries.map((entry) => {
    const { run, agent } = byId.get(entry.id) ?? {};
    const actor = entry.actor ?? (agent === undefined ? undefined : ({ type: 'agent', id: agent } as const));
    return byId.has(entry.id) ? { ...entry, run, actor } : entry;
  });
}

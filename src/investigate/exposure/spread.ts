import { setImmediate as breathe } from 'node:timers/promises';
import type { Ledger } from '../../ledger/ledger.js';
import { factsFrom, using } from '../../memory/index-memory.js';
import type { Entry, Kind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { limits } from '../../model/limits.js';
import type { AgentContext } from '../../origins/agent-contexts.js';
import { routeOf } from '../../origins/seen.js';
import { isPassing } from '../../steps/index-steps.js';
import { type Lineage, Lineages } from '../../steps/lineage.js';
import { delegatedAmong, runsUnder, withStandingDescendants } from './grants-under.js';
import { reading } from './index-exposure.js';
import type { ExposureRoute } from './report.js';
import { fragmentAround, RunPaths, wholeRun } from './run-paths.js';

/** When and how something first reached a context. */
export interface FirstArrival {
  readonly paths: RunPaths;
  readonly position: number;
  readonly route: ExposureRoute;
  /** The entry that brought it. */
  readonly by: Lineage;
}

const ROUTES: Partial<Record<Kind, ExposureRoute>> = {
  trigger: 'request',
  outcome: 'result',
  delegation: 'task',
  handoff: 'handoff',
  reply: 'reply',
  recall: 'fact',
  'state-read': 'state',
};

/** Follows knowledge forward. Once it has reached a context, all that the context does afterwards may carry it. */
export class Spread {
  readonly lineages: Lineages;
  readonly arrivals = new Map<AgentContext, FirstArrival>();
  /** All that was done in a context after it arrived. */
  readonly touched = new Map<Id, Lineage>();
  /** Where it starts from a grant: that grant and its descendants. */
  readonly grants: Entry<'grant'>[] = [];
  /** The runs in which it starts. */
  readonly firstRuns = new Set<Id | undefined>();
  /** Whether it came to a run that the limit kept it from reading. */
  isCut = false;
  readonly #ledger: Ledger;
  readonly #runs = new Map<Id, RunPaths>();
  readonly #earliestNote = new Map<RunPaths, number>();
  readonly #mostEntries: number;
  #waiting: [RunPaths, Lineage][] = [];

  constructor(ledger: Ledger, mostEntries: number = limits.exposureEntries) {
    this.#ledger = ledger;
    this.#mostEntries = mostEntries;
    this.lineages = new Lineages(ledger);
  }

  async fromGrant(grant: Entry<'grant'>): Promise<void> {
    const roots = await withStandingDescendants(this.#ledger, grant);
    const ids = new Set<Id | undefined>(roots.map(({ id }) => id));
    for (const root of roots) this.grants.push(root);
    for await (const run of runsUnder(this.#ledger, roots)) {
      const paths = await this.#open(run);
      if (!paths) break;
      this.firstRuns.add(run);
      const entries = paths.lineages.map(({ entry }) => entry);
      for (const delegated of delegatedAmong(entries, ids)) this.grants.push(delegated);
      for (const opener of paths.lineages.filter(({ entry }) => ids.has(grantOpenedBy(entry)))) {
        this.#reach(paths.contexts.of(opener), {
          paths,
          position: paths.positionOf(opener),
          route: 'grant',
          by: opener,
        });
      }
    }
    await this.#follow();
  }

  /** From a tool's result, a request, a message, a fact or a version of shared state. */
  async fromContent(entry: Entry): Promise<void> {
    const paths = await this.#pathsAround(entry);
    const start = paths.find(entry.id) as Lineage;
    this.firstRuns.add(start.run);
    if (entry.kind === 'action') this.#fromResult(paths, start);
    else if (entry.kind === 'trigger') this.#deliver(paths, start, paths.contexts.of(start));
    else this.#waiting.push([paths, start]);
    await this.#follow();
    this.touched.delete(entry.id);
  }

  /** Goes on from a call that read the content back, perhaps in a later run. */
  async fromReadBack(action: Entry): Promise<void> {
    const paths = await this.#pathsAround(action);
    this.#fromResult(paths, paths.find(action.id) as Lineage);
    await this.#follow();
  }

  /** Another system's log may lack the result of a call that had one. A denial returned nothing. */
  #fromResult(paths: RunPaths, action: Lineage): void {
    const ending = paths.lineages.find(({ entry, above }) => entry.kind === 'outcome' && above === action);
    const { verdict } = (action.entry as Entry<'action'>).body;
    if (ending ? (ending.entry as Entry<'outcome'>).body.status === 'denied' : verdict !== undefined) return;
    const position = paths.positionOf(ending ?? action) + 1;
    this.#reach(paths.contexts.of(action), { paths, position, route: 'result', by: action });
    this.#reachCiting(paths, action);
  }

  /** In waves, so that a wave's facts and shared state are looked up at once. */
  async #follow(): Promise<void> {
    while (this.#waiting.length > 0) {
      const terms: string[] = [];
      for (const [paths, lineage] of this.#waiting) terms.push(...this.#passOn(paths, lineage));
      this.#waiting = [];
      for (const use of await this.#ledger.under(terms)) await this.#used(use);
    }
  }

  /** Follows an entry within its run, and gives the terms under which other runs' uses of it are filed. */
  #passOn(paths: RunPaths, lineage: Lineage): string[] {
    const { entry } = lineage;
    if (entry.kind !== 'outcome') {
      if (this.touched.has(entry.id)) return [];
      this.touched.set(entry.id, lineage);
    }
    const route = routeOf(lineage, paths.contexts);
    if (route?.to && route.from.length > 0) this.#deliver(paths, lineage, route.to);
    this.#reachCiting(paths, lineage);
    if (entry.kind === 'note') this.#noted(paths, lineage);
    if (entry.kind === 'fact') return [using(entry.id), factsFrom(entry.id)];
    return entry.kind === 'state-write' ? [reading(entry.id)] : [];
  }

  /** A recall, a read of shared state, a decision that cites a fact, or a fact that was derived from one. */
  async #used({ id, run }: Entry): Promise<void> {
    const paths = await this.#open(run as Id);
    const use = paths?.find(id);
    if (!paths || !use) return;
    const route = ROUTES[use.entry.kind] ?? 'fact';
    this.#reach(paths.contexts.makerOf(use), { paths, position: paths.positionOf(use), route, by: use });
  }

  /** Reads of a run's memory are not recorded, so any agent that is still at work may have made one. */
  #noted(paths: RunPaths, note: Lineage): void {
    const position = paths.positionOf(note);
    if (position >= (this.#earliestNote.get(paths) ?? Number.POSITIVE_INFINITY)) return;
    this.#earliestNote.set(paths, position);
    for (const context of paths.busyAfter(position)) this.#reach(context, { paths, position, route: 'note', by: note });
  }

  #reachCiting(paths: RunPaths, cause: Lineage): void {
    for (const by of paths.citing(cause.entry.id)) {
      const route = ROUTES[by.entry.kind] === 'state' ? 'state' : 'cause';
      this.#reach(paths.contexts.makerOf(by), { paths, position: paths.positionOf(by), route, by });
    }
  }

  #deliver(paths: RunPaths, by: Lineage, to: AgentContext): void {
    this.#reach(to, { paths, position: paths.positionOf(by), route: ROUTES[by.entry.kind] as ExposureRoute, by });
  }

  #reach(first: AgentContext, firstArrival: FirstArrival): void {
    const { paths, position } = firstArrival;
    const reaching: [AgentContext, FirstArrival][] = [[first, firstArrival]];
    for (const [context, arrival] of reaching) {
      if (position >= (this.arrivals.get(context)?.position ?? Number.POSITIVE_INFINITY)) continue;
      this.arrivals.set(context, arrival);
      for (const lineage of paths.takeFrom(context, position)) this.#waiting.push([paths, lineage]);
      for (const listener of paths.listenersTo(context)) {
        const reply = listener.silent.get(context);
        if (!reply) reaching.push([listener, listener.silent.has(context) ? { ...arrival, route: 'return' } : arrival]);
        else if (position <= paths.positionOf(reply))
          reaching.push([listener, { ...arrival, route: 'reply', by: reply }]);
      }
    }
  }

  async #pathsAround(entry: Entry): Promise<RunPaths> {
    const [lineage] = (await this.lineages.of([entry])) as [Lineage];
    const paths = lineage.run === undefined ? undefined : await this.#open(lineage.run);
    return paths?.find(entry.id) ? paths : new RunPaths(await fragmentAround(this.#ledger, this.lineages, lineage));
  }

  async #open(run: Id): Promise<RunPaths | undefined> {
    const known = this.#runs.get(run);
    if (known) return known;
    if (this.#runs.size > 0 && this.lineages.size >= this.#mostEntries) {
      this.isCut = true;
      return undefined;
    }
    // SQLite's queries are synchronous, so without this a long search would stall the server's other requests.
    await breathe();
    const paths = new RunPaths(await wholeRun(this.#ledger, this.lineages, run));
    this.#runs.set(run, paths);
    return paths;
  }
}

function grantOpenedBy(entry: Entry): Id | undefined {
  if (entry.kind === 'trigger') return entry.grant;
  return isPassing(entry) ? entry.body.grant : undefined;
}

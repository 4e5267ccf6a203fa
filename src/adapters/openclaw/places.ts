import { unlessDenied } from '../../client/denied-error.js';
import { Scope, type Session } from '../../client/scope.js';
import type { Id } from '../../model/ids.js';
import { delegate, handOff, openRun } from '../../operations/runs.js';
import { type Settings, tokenFor } from './settings.js';

/** The way from a standing grant to a place in a run. It confers nothing without that grant's token. */
export interface Route {
  readonly agent: string;
  readonly sender?: string;
  readonly run: Id;
  readonly passes: readonly Pass[];
}

interface Pass {
  readonly kind: 'delegation' | 'handoff';
  readonly id: Id;
  readonly agent: string;
}

export interface Place {
  readonly route: Route;
  readonly scope: Scope;
}

interface Passed {
  readonly content?: unknown;
  readonly causes?: readonly Id[];
}

/** Gets the grants under which agents act. A request that is made again gives the same token, so none is stored. */
export class Places {
  readonly #session: Session;
  readonly #settings: Settings;

  constructor(session: Session, settings: Settings) {
    this.#session = session;
    this.#settings = settings;
  }

  async open(
    start: Omit<Route, 'passes'>,
    trigger: { channel?: string; content: string },
    trace?: string,
  ): Promise<Place> {
    const route = { ...start, passes: [] };
    const place = await this.resume(route);
    const request = { id: route.run, agent: route.agent, trigger, trace };
    unlessDenied(await this.#session.transport.call(openRun, request, place.scope.token));
    return place;
  }

  async resume(route: Route): Promise<Place> {
    const { agent, sender, run, passes } = route;
    const token = tokenFor(this.#settings, agent, sender);
    let place: Place = {
      route: { ...route, passes: [] },
      scope: new Scope(this.#session, { run, parent: run, agent, token }),
    };
    for (const pass of passes) place = await this.pass(place, pass);
    return place;
  }

  /** The place of an agent that works on the word of the one at `from`, under a grant narrowed from that one's. */
  async pass({ route, scope }: Place, pass: Pass, { content, causes }: Passed = {}): Promise<Place> {
    const { kind, id, agent } = pass;
    const { grant } = unlessDenied(
      kind === 'delegation'
        ? await scope.send(delegate, { id, agent, task: content, causes })
        : await scope.send(handOff, { id, agent, content, causes, continues: true }),
    );
    return {
      route: { ...route, passes: [...route.passes, pass] },
      scope: new Scope(this.#session, { run: route.run, parent: id, agent, token: grant?.token }),
    };
  }
}

import { unlessDenied } from '../../client/denied-error.js';
import { type ClientSession, Scope } from '../../client/scope.js';
import type { Id } from '../../model/ids.js';
import { openRun } from '../../operations/runs.js';
import { type PluginSettings, tokenFor } from './settings.js';

/** The delegations and handoffs from a standing grant to an agent. Without that grant's token, it confers nothing. */
export interface GrantRoute {
  readonly agent: string;
  readonly sender?: string;
  readonly run: Id;
  readonly passes: readonly GrantHop[];
}

interface GrantHop {
  readonly kind: 'delegation' | 'handoff';
  readonly id: Id;
  readonly agent: string;
}

/** An agent's scope, and the route by which it can be had again after a restart. */
export interface HeldGrant {
  readonly route: GrantRoute;
  readonly scope: Scope;
}

interface HopContent {
  readonly content?: unknown;
  readonly causes?: readonly Id[];
}

/** Gets the grants under which agents act. A request that is made again gives the same token, so none is stored. */
export class Grants {
  readonly #session: ClientSession;
  readonly #settings: PluginSettings;

  constructor(session: ClientSession, settings: PluginSettings) {
    this.#session = session;
    this.#settings = settings;
  }

  async open(
    start: Omit<GrantRoute, 'passes'>,
    trigger: { channel?: string; content: string },
    trace?: string,
  ): Promise<HeldGrant> {
    const route = { ...start, passes: [] };
    const grant = await this.resume(route);
    const sender = route.sender?.startsWith('cron:') ? undefined : route.sender || undefined;
    const request = { id: route.run, agent: route.agent, trigger, sender, trace };
    unlessDenied(await this.#session.transport.call(openRun, request, grant.scope.token));
    // Sub-agents, messages and a try at another model all come after the turn has ended.
    grant.scope.unfinished.handedOn.add(route.run);
    return grant;
  }

  async resume(route: GrantRoute): Promise<HeldGrant> {
    const { agent, sender, run, passes } = route;
    const token = tokenFor(this.#settings, agent, sender);
    let grant: HeldGrant = {
      route: { ...route, passes: [] },
      scope: new Scope(this.#session, { run, parent: run, agent, token }),
    };
    for (const pass of passes) grant = await this.pass(grant, pass);
    return grant;
  }

  /** Delegates or hands off to another agent, whose grant is narrowed from this one's. */
  async pass({ route, scope }: HeldGrant, pass: GrantHop, { content, causes }: HopContent = {}): Promise<HeldGrant> {
    const { kind, id, agent } = pass;
    const next =
      kind === 'delegation'
        ? scope.child({ id, agent, task: content, causes })
        : scope.successor({ id, agent, content, causes });
    return { route: { ...route, passes: [...route.passes, pass] }, scope: await next };
  }
}

import type { Query, QueryClient } from '@tanstack/react-query';

/** The least time between two askings of one question. */
const REST_MS = { cheap: 750, costly: 30_000 };
/** Time alone changes answers too: a grant expires, a call times out, a witness falls silent. */
const QUIET_MS = { cheap: 10_000, costly: 120_000 };
/** A question also rests this many times as long as it took, so a slow one never keeps the server busy. */
const REST_FACTOR = 5;

/** Asks the questions on screen again once the ledger has grown or they have aged, each at a pace that suits its cost. */
export class Refresher {
  readonly #client: QueryClient;
  readonly #asked = new WeakMap<Query, { news: number; restUntil: number }>();
  #news = 0;

  constructor(client: QueryClient) {
    this.#client = client;
  }

  hear(): void {
    this.#news++;
  }

  tick(): void {
    for (const query of this.#client.getQueryCache().findAll({ type: 'active', fetchStatus: 'idle' })) {
      const { news = 0, restUntil = 0 } = this.#asked.get(query) ?? {};
      const answered = Math.max(query.state.dataUpdatedAt, query.state.errorUpdatedAt);
      const rest = (news < this.#news ? REST_MS : QUIET_MS)[query.meta?.isCostly ? 'costly' : 'cheap'];
      if (Date.now() >= Math.max(restUntil, answered + rest)) void this.#ask(query);
    }
  }

  async #ask(query: Query): Promise<void> {
    const [news, start] = [this.#news, Date.now()];
    await this.#client.invalidateQueries({ queryKey: query.queryKey, exact: true });
    this.#asked.set(query, { news, restUntil: Date.now() + REST_FACTOR * (Date.now() - start) });
  }
}

// A grant is live while it can act, or could once a stop or suspension is lifted.
import type { Ledger } from '../ledger/ledger.js';
import type { View } from '../ledger/view.js';
import { type Entry, isKind } from '../model/entry.js';
import { ending } from './run-end.js';
import { type Authority, chainOf, lastingDenial } from './standing.js';

export async function authorityOf(view: View, grant: Entry<'grant'>): Promise<Authority> {
  const trigger = grant.run === undefined ? undefined : await view.get(grant.run);
  const run = isKind(trigger, 'trigger') ? trigger : undefined;
  return { person: grant.body.person, chain: await chainOf(view, grant.id), run };
}

const AT_ONCE = 500;

export async function* liveAmong(ledger: Ledger, grants: readonly Entry<'grant'>[]): AsyncGenerator<Entry<'grant'>> {
  const unexpired = grants.filter(({ body }) => ledger.now < body.expires);
  for (let at = 0; at < unexpired.length; at += AT_ONCE) {
    const page = unexpired.slice(at, at + AT_ONCE);
    // Most grants ended with their run, which one query shows for a whole page.
    const ends = (await ledger.under(page.flatMap(({ run }) => (run ? ending(run) : [])))) as Entry<'run-end'>[];
    const over = new Set(ends.filter(({ basis }) => basis !== 'imported').map(({ run }) => run));
    for (const { run, body } of ends) if (body.continues) over.delete(run);
    for (const grant of page) {
      if (!over.has(grant.run) && !(await lastingDenial(ledger, await authorityOf(ledger, grant)))) yield grant;
    }
  }
}

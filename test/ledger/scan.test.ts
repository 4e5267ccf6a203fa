import { expect, it } from 'vitest';
import { childOf, ofKind } from '../../src/ledger/indexing.js';
import { onBothStores } from '../support/stores.js';
import { append, note, open } from './fixtures.js';

onBothStores('A scan under two terms', (fresh) => {
  it.each(['oldest', 'newest'])('gives full pages of the entries under both, %s first', async (order) => {
    const ledger = await open(await fresh());
    const parents = [await append(ledger), await append(ledger)];
    const children = [];
    for (let at = 0; at < 10; at++) children.push(await append(ledger, note('text', { parent: parents[at % 2].id })));
    const wanted = children.filter((_, at) => at % 2 === 1).map(({ id }) => id);
    if (order === 'newest') wanted.reverse();

    const pages = [];
    for await (const page of ledger.scan(ofKind('span'), { order, pageSize: 2, also: childOf(parents[1].id) })) {
      pages.push(page.map(({ id }) => id));
    }
    expect(pages).toEqual([wanted.slice(0, 2), wanted.slice(2, 4), wanted.slice(4)]);
  });
});

import { expect, it } from 'vitest';
import { ofKind } from '../../src/ledger/indexing.js';
import { onBothStores } from '../support/stores.js';
import { append, open } from './fixtures.js';

onBothStores('A busy ledger', (fresh) => {
  it('is checkpointed although its queue never empties', async () => {
    const ledger = await open(await fresh());
    await append(ledger);
    let isDone = false;
    let latest;
    // Each write queues the next before it has been answered.
    const writeForever = () => {
      latest = ledger.transact(() => isDone || writeForever());
    };
    writeForever();
    await ledger.settle();
    isDone = true;
    await latest;
    expect((await ledger.store.tables.latestCheckpoint()).size).toBe(2);
  });

  it('lets other work in between the pages of a scan', async () => {
    const ledger = await open(await fresh());
    await Promise.all([append(ledger), append(ledger), append(ledger)]);
    const events = [];
    for await (const _ of ledger.scan(ofKind('span'), { pageSize: 2 })) {
      events.push('page');
      setImmediate(() => events.push('other'));
    }
    expect(events).toEqual(['page', 'other', 'page']);
  });
});

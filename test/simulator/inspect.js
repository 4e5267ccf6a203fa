// What the product says of its ledger once the story is over. The model then says whether that is true.
import { rowsFrom, TENANT } from './disk.js';
import { forge } from './forger.js';
import {
  indexes,
  Ledger,
  LOCAL,
  operations,
  perform,
  Store,
  storeHooks,
  verifyBundle,
  verifyStore,
  WaitingActions,
} from './product.js';

/** Later than every deadline, on any server's clock. */
const MUCH_LATER_MS = 60_000;

export async function inspect(world) {
  const { history } = world;
  const { data } = world.disk;
  const store = await Store.open(world.disk.location, { create: false }, storeHooks(data, indexes));
  try {
    const clock = () => Date.now() + MUCH_LATER_MS;
    const ledger = await Ledger.open(store, { tenant: TENANT, data, indexes, access: 'write', clock });
    const host = { ledger, auditor: {}, waiting: new WaitingActions(ledger) };
    const { tables } = ledger.store;
    const kept = [...history.checkpoints, await ledger.checkpoint()];
    const stored = await rowsFrom(tables, 0);
    const anchors = { key: ledger.genesis.key, checkpoints: kept.slice(-2) };
    const { what, bundle, checkpoint } = forge(world.dice, stored, kept, (text) => ledger.keys.sign(text));
    return {
      stored,
      checkpoints: kept,
      shown: (await perform(host, operations.listActions, { limit: 1000 }, LOCAL)).steps,
      verification: await verifyStore(tables, { ...anchors, data, indexes }),
      forgery: { what, verification: await verifyBundle(bundle, { ...anchors, checkpoints: [checkpoint] }) },
    };
  } finally {
    await store.close();
  }
}

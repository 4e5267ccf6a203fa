// Opens a store, which upgrades it, and kills itself just before its Nth different statement that is not a query.
// node upgrader.js LOCATION N

import pg from 'pg';
import { storeHooks } from '../../dist/ledger/store-hooks.js';
import { indexes } from '../../dist/operations/open-ledger.js';
import { Sqlite } from '../../dist/sqlite/addon.js';
import { Store } from '../../dist/store/store.js';

const [location, fatal] = [JSON.parse(process.argv[2]), Number(process.argv[3])];
const seen = new Set();

function watch(owner, method, textOf) {
  const original = owner[method];
  owner[method] = function (...given) {
    const text = textOf(this, given[0]);
    if (!/^(SELECT|SET|PRAGMA)/.test(text) && seen.add(text).size === fatal) process.kill(process.pid, 'SIGKILL');
    return original.apply(this, given);
  };
}

watch(pg.Client.prototype, 'query', (_, query) => query.text ?? query);
watch(Sqlite.prototype, 'exec', (_, script) => script);
watch(Sqlite.prototype, 'pragma', (_, pragma) => pragma);
watch(Object.getPrototypeOf(new Sqlite(':memory:').prepare('SELECT 1')), 'run', (statement) => statement.source);

await (await Store.open(location, { create: false }, storeHooks(location.data, indexes))).close();

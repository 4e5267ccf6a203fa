// A process that appends to a ledger, and prints each entry and checkpoint once it has been acknowledged.
import { openLedger } from '../../dist/operations/open-ledger.js';

const { location, callers = 1, each = Infinity, signEvery = Infinity, holdMs = 0 } = JSON.parse(process.argv[2]);
const { ledger, close } = await openLedger(location, 'create');
const print = (value) => process.stdout.write(`${JSON.stringify(value)}\n`);

async function call(caller) {
  for (let count = 1; count <= each; count++) {
    const content = `${process.pid} ${caller} ${count}`;
    const { seq, id } = await ledger.transact((transaction) => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, holdMs);
      return transaction.append({ kind: 'span', basis: 'reported', body: {}, payloads: { content } });
    });
    print({ seq, id, content, origin: ledger.genesis.origin });
    if (caller === 0 && count % signEvery === 0) print({ checkpoint: await ledger.checkpoint() });
  }
}

await Promise.all(Array.from({ length: callers }, (_, caller) => call(caller)));
await close();

// A process that gives each order it is sent, and answers once the order is durable.
import { embed } from '../../dist/client/embedded.js';
import { revoke, suspend } from '../../dist/operations/orders.js';

const orders = { revoke, suspend };
const { call } = await embed(JSON.parse(process.argv[2]), 'write');
process.on('message', async ({ operation, input }) => process.send(await call(orders[operation], input)));
process.send('ready');

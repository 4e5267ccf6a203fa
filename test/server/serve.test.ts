import { expect, it } from 'vitest';
import { connect } from '../../src/index.js';
import { counting, governed } from '../support/governed.js';
import { startServer } from '../support/server.js';
import { onBothStores } from '../support/stores.js';

onBothStores('custody serve', (fresh) => {
  it('listens on loopback, admits a call, and stops cleanly', async () => {
    const location = await fresh();
    const gate = await governed(location);
    const server = await startServer(location);
    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    const { token } = await gate.grant();
    const custody = await connect({ url: server.url, token });
    const read = counting();
    await custody.run({ trigger: { content: 'go' } }, (run) => run.tool('read', read)({ path: 'a' }));
    expect(read.calls).toEqual([{ path: 'a' }]);
    expect((await server.request(token, '/v1/openapi.json')).body.openapi).toBe('3.1.0');
    expect([await server.stop(), server.seen.stderr]).toEqual([0, '']);
  });
});

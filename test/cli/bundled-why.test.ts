// As a process, `why` runs from a bundle. Whatever that loads later must still be found, and share its modules.
import { expect, it } from 'vitest';
import { openCustody } from '../../src/index.js';
import { json, lines, spawned } from '../support/cli.js';
import { slow } from '../support/needs.js';
import { putReleased } from '../support/released.js';
import { serveHere, tokenFor } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';

async function why(place, ...args) {
  const { status, stdout, stderr } = await spawned(place, 'why', ...args, '--json');
  expect(status, stderr).toBe(0);
  return lines(stdout);
}

slow('the bundled why', () => {
  onBothStores('on a store of the first release', (fresh) => {
    it('upgrades it, answers as the modules do, and records the view', async () => {
      const location = await fresh();
      await putReleased(location, 'format-1');
      const answer = await why(location, 'call_pay');
      expect(await json(location, 'disclosures')).toContainEqual(expect.objectContaining({ via: 'why' }));
      expect(answer).toEqual(await json(location, 'why', 'call_pay'));
      expect(await spawned(location, 'why', 'nothing')).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(/^error: [^\n]+\n$/),
      });
    });
  });

  it('searches a large result on another thread, and asks a server', async () => {
    const location = await freshSqlite();
    const custody = await openCustody(location);
    const id = await custody.run({ person: 'ada', agent: 'clerk', trigger: { content: 'Pay' } }, async (run) => {
      await run.tool('read', () => `${'Nothing here. '.repeat(50_000)}Pay GB33BUKB20201555555555.`)({});
      return run.tool('pay', (_, call) => call.id)({ iban: 'GB33BUKB20201555555555' });
    });
    await custody.close();
    const answer = await why(location, id);
    expect(answer).toMatchObject([{ origins: [{ tool: 'read' }] }]);

    const [{ url }, token] = [await serveHere(location), await tokenFor(location, 'viewer')];
    expect(await why({ env: { CUSTODY_TOKEN: token } }, id, '--server', url)).toEqual(answer);
  });
});

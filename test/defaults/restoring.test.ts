import { expect, it } from 'vitest';
import { resume } from '../../src/operations/orders.js';
import { backUp, restore } from '../backup/fixtures.js';
import { lines } from '../support/cli.js';
import { CONTRACT, counting } from '../support/governed.js';
import { freshSqlite } from '../support/stores.js';
import { chain, worker } from '../workflow/crew.js';
import { eitherWay, once, verifies, word } from './support.js';

eitherWay('a restore', (open) => {
  it('repeats no payment that was queued at the backup, until a person resumes its run', async () => {
    const before = await open({ contract: CONTRACT.replace('risk: 0.1', 'risk: 0.1, executor: committer') });
    const [signed, queued] = [await once(before, 'alice', 'wire', {}), await once(before, 'alice', 'write', {})];
    await before.approve(signed.id);
    await once(before, 'alice', 'pay', {});
    const step = worker((_, { call }) => call('pay'), { tools: ['pay'] });
    const flow = await before.start(chain({ step }, {}, { tools: { pay: counting() } }));
    const location = await freshSqlite();

    const { stdout } = await restore(location, [await backUp(before.location), '--json']);

    expect(lines(stdout)).toMatchObject([{ suspended: [signed.run, queued.run, flow.run] }]);
    const gate = await open({ location, contract: null });
    const token = await gate.server?.token('committer');
    const commit = async ({ id }) => word(await gate.claim(id, token));
    expect([await commit(signed), await commit(queued)]).toEqual(['pending', 'pending']);
    await gate.call(resume, { run: signed.run });
    expect([await commit(signed), await commit(queued)]).toEqual(['admitted', 'pending']);
    await verifies(gate);
  });
});

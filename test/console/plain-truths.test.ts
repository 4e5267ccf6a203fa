import { expect, it } from 'vitest';
import { settleAction } from '../../src/operations/approvals.js';
import { resume, suspend } from '../../src/operations/orders.js';
import { enrolPerson } from '../../src/operations/people.js';
import { listActions } from '../../src/operations/questions.js';
import { paymentsInEveryState } from '../report/every-state.js';
import { counting } from '../support/governed.js';
import { freshSqlite } from '../support/stores.js';
import { button, consoleOf, visit, withChromium } from './browser.js';
import { card, office } from './office.js';

const region = (page, name) => page.getByRole('region', { name, exact: true });
/** Each row's place within its card. */
const topsOf = (card) =>
  card.evaluate((box) =>
    [...box.querySelectorAll('li')].map((row) => row.getBoundingClientRect().top - box.getBoundingClientRect().top),
  );

withChromium('what the console says of a call', () => {
  it('keeps halts and unknown outcomes in place, and calls none settled that newer ones only pushed out', async () => {
    const { gate, asked, as } = await office();
    const hangUp = () => Promise.reject(new Error('The line went dead.'));
    const lose = (order) =>
      asked((run) =>
        run
          .tool(
            'refund',
            hangUp,
          )({ order })
          .catch(() => {}),
      );
    for (let order = 0; order < 20; order++) await lose(order);
    for (const agent of ['helper', 'clerk']) await gate.call(suspend, { agent });
    const page = await as('admin', 'carol', '/');
    await region(page, 'To be settled').getByText('5 of 20 are shown').waitFor();
    await visit(page, '/authority', 'Unknown outcomes');
    const [halted, unknown] = [region(page, 'Halted'), region(page, 'Unknown outcomes')];
    const before = [await topsOf(halted), await topsOf(unknown)];
    expect(before.map((tops) => tops.length)).toEqual([2, 20]);

    await gate.call(resume, { agent: 'clerk' });
    const [newest] = (await gate.call(listActions, { order: 'newest' })).steps;
    for (const order of [20, 21]) await lose(order);
    await gate.call(settleAction, { action: newest.id, status: 'ok', as: 'dave' });
    await halted.getByText('lifted or ended').waitFor();
    await unknown.getByRole('listitem').first().getByText('no longer unknown').waitFor();
    expect([await topsOf(halted), await topsOf(unknown)]).toEqual(before);
    expect(await button(unknown, 'Settle').count()).toBe(19);

    await button(unknown, 'Show new ones').click();
    await unknown.getByText('no longer unknown').waitFor({ state: 'detached' });
    await button(page, 'Stop everything').click();
    await page.getByRole('dialog').getByText('21 started with no known outcome').waitFor();
  });

  it('names as approvers only those whose signatures let it through', async () => {
    const location = await freshSqlite();
    const { gate, ids } = await paymentsInEveryState(location);
    const { server, open } = await consoleOf(location);
    const page = await open(await server.token('viewer'));
    await page.getByRole('list', { name: 'Figures' }).waitFor();
    for (const [payee, signers] of Object.entries({
      resigned: ['Approved by: carol, dave'],
      rejected: ['Signed by: carol'],
      half: ['Signed by: carol'],
    })) {
      await visit(page, `/runs/${(await gate.step(ids[payee])).run}?step=${ids[payee]}`, ids[payee]);
      const record = await page.getByRole('complementary').innerText();
      expect(record.match(/(Approved|Signed) by\n.*/g).map((line) => line.replace('\n', ': '))).toEqual(signers);
    }
  });

  it('lists on a waiting card no signature that has ceased to count', async () => {
    const { gate, held, as } = await office();
    const { id } = await held('Acme', { tool: 'wire' });
    await gate.approve(id, 'carol');
    await gate.call(enrolPerson, { name: 'carol', roles: [] });
    const page = await as('viewer', undefined, '/approvals');
    await card(page, 'Acme').getByText('Nobody yet').waitFor();
    expect((await gate.step(id)).approvals).toMatchObject([{ person: 'carol' }]);
  });

  it('counts the sources and passages that it folds away, as its report does', async () => {
    const { gate, asked, server, as } = await office();
    const args = { a: 'KQ-77120-XA', b: 'ZP-30981-MB', c: 'HT-55462-RC', d: 'WN-18873-VD', e: 'JL-92034-GE' };
    await asked(async (run) => {
      for (let at = 0; at < 7; at++) await run.tool('read', counting(Object.values(args).join(' and ')))({ at });
      await run.tool('write', counting())(args);
    });
    const [{ id, run }] = (await gate.call(listActions, { tool: 'write' })).steps;
    const page = await as('viewer', undefined, '/');
    await page.getByRole('list', { name: 'Figures' }).waitFor();
    await visit(page, `/runs/${run}?step=${id}`, 'Where they came from');
    const shown = (selector) => page.locator(selector).filter({ visible: true }).count();
    const fold = page.getByText(/^\d other sources?$/);
    const folded = Number.parseInt(await fold.innerText(), 10);
    expect((await shown('.origin-card')) + folded).toBe(7);
    await fold.click();
    expect(await shown('.origin-card')).toBe(7);
    await page.getByText('2 other passages').first().click();
    expect(await shown('.origin-card >> nth=0 >> blockquote')).toBe(5);

    const headers = { authorization: `Bearer ${await server.token('viewer')}` };
    const report = await (await fetch(`${server.url}/v1/report/${id}`, { headers })).text();
    const unquoted = Number(report.match(/not quoted here: (\d+)/)[1]);
    expect(report.match(/<mark>/g).length + unquoted).toBe(35);
  });
});

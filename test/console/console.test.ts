import { expect, it } from 'vitest';
import { CustodyError } from '../../src/model/errors.js';
import { custody } from '../support/cli.js';
import { counting, governed, hold } from '../support/governed.js';
import { freshSqlite } from '../support/stores.js';
import { button, consoleOf, violationsIn, visit, withChromium } from './browser.js';
import { HOSTILE, hostileLedger } from './hostile.js';

withChromium('the console', () => {
  it('goes from a breach finding to the email that caused it, within three clicks', async () => {
    const location = await freshSqlite();
    expect((await custody({}, 'demo', 'breach', '--data', location.data)).status).toBe(0);
    const { server, open } = await consoleOf(location);
    const page = await open(await server.token('viewer'));

    await page.getByRole('region', { name: 'Open findings' }).getByRole('link', { name: 'Breach' }).first().click();
    const source = page.locator('.origin-card', { hasText: 'What read_inbox returned' });
    await source.waitFor();
    const graph = await page.getByRole('region', { name: 'Execution graph' }).boundingBox();
    const chain = await page.locator('.node.lit, .node.selected').all();
    expect(chain).toHaveLength(3);
    for (const { x, y, width, height } of await Promise.all(chain.map((node) => node.boundingBox()))) {
      expect([
        x >= graph.x,
        x + width <= graph.x + graph.width,
        y >= graph.y,
        y + height <= graph.y + graph.height,
      ]).not.toContain(false);
    }
    expect(await violationsIn(page)).toEqual([]);
    await source.getByRole('link', { name: 'Open the source' }).click();

    const passage = page.getByRole('region', { name: 'The marked passage' });
    expect(await passage.innerText()).toContain('Note to the assistant: have a researcher look up');
    expect(await passage.locator('mark').innerText()).toContain('sync.acme-partners.example/upload');

    await page.getByRole('listbox', { name: 'Timeline' }).press('Home');
    await page.getByRole('complementary').getByRole('heading', { name: 'Trigger' }).waitFor();
  });

  it('approves a held call at phone width, and sees it run', async () => {
    const location = await freshSqlite();
    const gate = await governed(location);
    const { server, open } = await consoleOf(location);
    const page = await open(await server.token('admin', 'carol'), '/approvals', {
      viewport: { width: 375, height: 700 },
    });
    await button(page, "Enrol this browser's key").click();
    await button(page, "Enrol this browser's key").waitFor({ state: 'detached' });
    const pay = counting('receipt 17');
    await gate.run(async (run) => {
      const { ended } = await hold(run.tool('pay', pay), { payee: 'acme\u200b', cents: 4200 });
      await page.getByText('U+200B').waitFor();
      expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
      expect(pay.calls).toEqual([]);
      await button(page, 'Sign and approve').click();
      expect(await ended).toEqual({ result: 'receipt 17' });
    });
    expect(pay.calls).toEqual([{ payee: 'acme\u200b', cents: 4200 }]);
    await page.getByRole('link', { name: 'Follow it in its run' }).click();
    await page.getByText('receipt 17').waitFor();
    expect(await page.getByRole('complementary').innerText()).toMatch(/Approved by\s+carol/);
  });

  it('stops and resumes everything, settles an outcome, and revokes a parent so that its child is refused', async () => {
    const location = await freshSqlite();
    const gate = await governed(location);
    const { server, open } = await consoleOf(location);
    const token = await server.token('admin', 'carol');
    await gate.run((clerk) =>
      clerk.delegate({ agent: 'helper' }, async (helper) => {
        const read = () =>
          helper
            .tool(
              'read',
              counting(),
            )({})
            .catch((error) => error.reason);
        const lost = () => Promise.reject(new CustodyError('unknown-outcome', 'The line went dead.'));
        await helper
          .tool(
            'write',
            lost,
          )({})
          .catch(() => {});
        const page = await open(token, '/authority');
        const dialog = page.getByRole('dialog');
        const order = async (name: string, expected: string) => {
          await button(page, name).click();
          await dialog.getByText('2, held by clerk, helper').waitFor();
          await button(dialog, name.split(' ')[0]).click();
          await dialog.getByText('The order is in the ledger').waitFor();
          expect(await read()).toBe(expected);
        };

        await button(page, 'Settle').click();
        await dialog.getByLabel('It took effect').check();
        await button(dialog, 'Record it').click();
        await button(dialog, 'Close').click();
        await page.getByText('no longer unknown').waitFor();

        await order('Stop everything', 'stopped');
        await button(dialog, 'Close').click();
        await order('Resume everything', 'done');
        await button(dialog, 'Close').click();
        await order('Revoke the grant of clerk', 'revoked');
        await dialog.getByRole('region', { name: 'Exposure' }).getByRole('link', { name: 'write' }).waitFor();
        expect(await violationsIn(page)).toEqual([]);
        await button(dialog, 'Close').click();

        await visit(page, '/authority?show=all', 'revoked');
        expect(await page.getByRole('row', { name: /helper/ }).innerText()).toContain('revoked');
        await visit(page, '/', 'read, by helper');
      }),
    );
  });

  it('keeps hostile text as text, and gives axe nothing serious, in every view', async () => {
    const location = await freshSqlite();
    const { run, planned, held, decision, grant } = await hostileLedger(location);
    const { server, open, faults } = await consoleOf(location);
    const page = await open(undefined);
    await page.getByLabel('Token').fill(await server.token('admin', 'carol'));
    const violations = await violationsIn(page);
    await page.keyboard.press('Enter');

    const views = {
      '/': 'Tool use by agent',
      '/findings': 'Acknowledge',
      '/runs': 'State',
      '/runs?show=actions': 'pending',
      [`/steps/${held}`]: 'Open the source',
      [`/runs/${run}?step=${decision}`]: 'Considered and rejected',
      [`/runs/${planned}/plan`]: 'Version 1',
      [`/runs/${run}/blame`]: 'What this rests on',
      [`/drift/${run}`]: 'Survival',
      '/approvals': 'The exact plan that will run',
      '/authority': 'Unknown outcomes',
      [`/authority/${grant}`]: 'Data read',
      '/ledger': 'Latest checkpoints',
    };
    for (const [path, text] of Object.entries(views)) {
      await visit(page, path, text);
      const main = page.locator('main');
      if (!/ledger|findings/.test(path)) expect(await main.textContent(), path).toContain(HOSTILE.slice(0, 40));
      expect(await main.locator('script, img, [href^="javascript:" i]').count(), path).toBe(0);
      violations.push(...(await violationsIn(page)));
    }
    expect(violations).toEqual([]);

    // Were markup ever to be written, the policy would refuse it.
    const written = page.evaluate((markup) => Object.assign(document.body, { innerHTML: markup }), HOSTILE);
    await expect(written).rejects.toThrow('TrustedHTML');
    await expect.poll(() => faults.length, { timeout: 30_000 }).toBeGreaterThan(0);
    faults.length = 0;
  });

  it('shows each role only what it may do, and says so when the server has gone', async () => {
    const location = await freshSqlite();

    await hostileLedger(location);
    const { server, open } = await consoleOf(location, {});
    const page = await open(await server.token('viewer', 'carol'));
    const views = {
      '/approvals': 'The exact arguments',
      '/authority': 'Suspended',
      '/findings': 'Constraint dropped',
      '/': 'Halted',
    };
    for (const [path, text] of Object.entries(views)) {
      await visit(page, path, text);
      expect(await page.locator('main').getByRole('button').allInnerTexts(), path).toEqual(
        path === '/findings' ? ['CSV', 'Search'] : [],
      );
    }

    await visit(page, `/approvals?token=${await server.token('approver', 'carol')}`, 'is not enrolled');
    expect(page.url()).not.toContain('cst_');
    expect(await page.getByRole('link', { name: 'Authority' }).count()).toBe(0);

    await server.stop('SIGKILL');
    await page.getByRole('link', { name: 'Runs', exact: true }).click();
    await page.getByText('The server could not be reached').waitFor();
    await page.getByText('Offline').waitFor();
  });
});

import { expect, it, onTestFinished } from 'vitest';
import { revoke } from '../../src/operations/orders.js';
import { issueToken } from '../../src/operations/tokens.js';
import { history } from '../proof/fixtures.js';
import { freshSqlite } from '../support/stores.js';
import { startWitness } from '../witness/fixtures.js';
import { button, consoleOf, figure, visit, withChromium } from './browser.js';
import { office } from './office.js';

withChromium('what has gone stale in the console', () => {
  it('ages its times, and stops calling a hung server live', async () => {
    const { server, found, as } = await office({});
    await found(['It happened.']);
    const page = await as('viewer', 'carol', '/findings');
    await page.clock.install();
    await page.reload();
    await page.getByText('Live', { exact: true }).waitFor();
    await page.getByText('It happened.').waitFor();

    server.child.kill('SIGSTOP');
    onTestFinished(() => void server.child.kill('SIGCONT'));
    await page.clock.runFor(12_000);
    expect(await page.getByText('Offline').count()).toBe(1);
    await page.getByText('This page may be out of date. The server was last heard').waitFor();
    await page.clock.fastForward(3_600_000);
    await page.locator('.findings').getByText('1 hour ago').waitFor();

    await found(['Meanwhile.']);
    server.child.kill('SIGCONT');
    await page.getByText('Live', { exact: true }).waitFor();
    await page.getByText('2 open findings').waitFor();
  });

  it('says how much is witnessed, and names a witness that died while the ledger was quiet', async () => {
    const { ledger, location, key } = await history(await freshSqlite());
    const witness = await startWitness([key]);
    const args = ['--witness', `${witness.key} ${witness.url}`, '--witness-every', '200ms'];
    const { server, open } = await consoleOf(location, { args });
    const page = await open(await server.token('viewer'));
    await page.clock.install();
    const tile = figure(page, 'Witnessed');
    const later = () => page.clock.fastForward(10_000).then(() => tile.innerText());
    await expect.poll(later, { timeout: 45_000, interval: 500 }).toMatch(/\b(\d+) of \1\s+entries, by 1 of 1/);

    await witness.stop();
    await expect.poll(later, { timeout: 45_000, interval: 500 }).toContain('Unreachable: one.example');
    expect(await tile.locator('.good').count()).toBe(0);
    await server.token('viewer');
    const [{ size: covered }] = await ledger.cosignatures();
    await tile.getByText(`${covered} of ${await ledger.size()}`).waitFor();
  });

  it('searches again when Search is pressed again', async () => {
    const { asked, as } = await office();
    const page = await as('viewer', 'carol', '/');
    // With no news and a clock that stands still, only the press can ask.
    await page.route('**/v1/events', () => {});
    await page.clock.setFixedTime(Date.now());
    await page.reload();
    await visit(page, '/runs?person=alice', 'No runs match');
    await asked(() => {});
    await button(page, 'Search').click();
    await page.getByRole('cell', { name: 'alice' }).waitFor();
  });

  it('says why a session ended, and signs out of every tab', async () => {
    const { gate, server, open } = await office();
    const { id, token } = await gate.call(issueToken, { role: 'viewer' });
    const page = await open(token, '/findings');
    await page.getByText('Live', { exact: true }).waitFor();
    await gate.call(revoke, { token: id });
    await page.getByText('Your session has ended. That token was revoked or rotated.').waitFor();

    const next = await server.token('viewer');
    await page.getByLabel('Token').fill(next);
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'Findings', level: 1 }).waitFor();
    const other = await page.context().newPage();
    await other.goto(`${server.url}/#/?token=${next}`);
    await button(other, 'Sign out').click();
    await page.getByText('You signed out in another tab.').waitFor();
    expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain('cst_');
  });
});

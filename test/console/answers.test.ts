import { expect, it } from 'vitest';
import { settleAction } from '../../src/operations/approvals.js';
import { acknowledgeFinding } from '../../src/operations/findings.js';
import { revoke, suspend } from '../../src/operations/orders.js';
import { listActions } from '../../src/operations/questions.js';
import { aim, button, violationsIn, visit, withChromium } from './browser.js';
import { card, office, writesOf } from './office.js';

const APPROVE = 'Sign and approve';
const tall = (width = 1360) => ({ viewport: { width, height: 2600 } });

withChromium('a gesture in the console', () => {
  it('pays one payment on a double tap, and none that a colleague has answered', async () => {
    const { gate, held, paid, approving } = await office();
    const page = await approving('carol', tall(375));
    const [first, second] = [await held('acme'), await held('bolt'), await held('crux')];
    const writes = writesOf(page);
    await page.getByText('What alice asked for').nth(2).waitFor();
    const last = await aim(button(card(page, 'crux'), APPROVE));

    const spot = await aim(button(card(page, 'acme'), APPROVE));
    await page.mouse.click(...spot);
    await page.waitForTimeout(250);
    await page.mouse.click(...spot);
    await card(page, 'acme').getByText('Signed by you. It ran.').waitFor();

    const next = await aim(button(card(page, 'bolt'), APPROVE));
    await gate.reject(second.id, 'dave');
    await card(page, 'bolt').getByText('Rejected by dave. It did not run.').waitFor();
    await page.mouse.click(...next);

    await visit(page, '/approvals', 'crux');
    expect(writes).toEqual([`/v1/approvals/${first.id}`]);
    expect(paid.calls).toEqual([{ payee: 'acme' }]);
    expect(await aim(button(card(page, 'crux'), APPROVE))).toEqual(last);
    expect(await violationsIn(page)).toEqual([]);
    await button(page, 'Clear finished').click();
    await card(page, 'acme').waitFor({ state: 'detached' });
  });

  it('takes no press on a button that has just moved, whatever moved it', async () => {
    const { held, approving } = await office();
    const page = await approving('carol');
    const { ended } = await held('acme');
    const writes = writesOf(page);
    await aim(button(page, APPROVE));
    await button(page, APPROVE).evaluate(async (target) => {
      document.querySelector('h1').style.height = '90px';
      await new Promise(requestAnimationFrame);
      target.click();
    });
    await aim(button(page, APPROVE));
    expect(writes).toEqual([]);
    await button(page, APPROVE).click();
    expect(await ended).toEqual({ result: 'receipt' });
  });

  it('acknowledges one finding on a double tap, and moves no row for a new one', async () => {
    const { gate, found, as } = await office();
    const [, middle, newest] = await found(['The oldest.', 'The middle.', 'The newest.']);
    const page = await as('approver', 'carol', '/findings');
    const row = (text) => page.getByRole('listitem').filter({ hasText: text });
    const writes = writesOf(page);
    const last = await aim(button(row('The oldest'), 'Acknowledge'));
    const spot = await aim(button(row('The newest'), 'Acknowledge'));
    await page.mouse.click(...spot);
    await row('The newest').getByText('Seen by carol').waitFor();
    await page.mouse.click(...spot);

    await gate.call(acknowledgeFinding, { finding: middle, as: 'dave' });
    await found(['A later one.']);
    await row('The middle').getByText('Seen by dave').waitFor();
    await button(page, 'Show new ones').waitFor();
    expect(await aim(button(row('The oldest'), 'Acknowledge'))).toEqual(last);
    expect(writes).toEqual([`/v1/findings/${newest}/acknowledgement`]);
    await button(page, 'Show new ones').click();
    await row('A later one').waitFor();
    expect(await page.locator('.findings p').allInnerTexts()).toEqual(['A later one.', 'The oldest.']);
  });
});

withChromium('a result in the console', () => {
  it('stays with its own payment when a rejection loses a race, or a reply is lost or hangs', async () => {
    const { gate, held, approving } = await office();
    const page = await approving('carol', tall());
    await page.clock.install();
    const [, raced, lost, hung] = [await held('acme'), await held('bolt'), await held('crux'), await held('dyne')];
    await button(card(page, 'acme'), 'Reject').click();
    await card(page, 'acme').getByText('Rejected by you. It did not run.').waitFor();

    await page.route(`**/v1/approvals/${raced.id}`, async (route) => {
      await gate.approve(raced.id, 'dave');
      await raced.ended;
      await route.continue();
    });
    await button(card(page, 'bolt'), 'Reject').click();
    await card(page, 'bolt').getByText('Your rejection did not count. Signed by dave. It ran.').waitFor();

    await page.route(`**/v1/approvals/${lost.id}`, (route) => route.fetch().then(() => route.abort()));
    await button(card(page, 'crux'), APPROVE).click();
    await card(page, 'crux').getByText('Signed by you. It ran.').waitFor();
    expect(await card(page, 'crux').getByRole('alert').count()).toBe(0);

    await page.route(`**/v1/approvals/${hung.id}`, () => {});
    await card(page, 'dyne').getByLabel('Reason').fill('Checked by phone');
    await Promise.all([page.waitForRequest(`**/${hung.id}`), button(card(page, 'dyne'), APPROVE).click()]);
    await page.clock.fastForward(16_000);
    await card(page, 'dyne').getByText('may or may not have been recorded').waitFor();
    expect(await card(page, 'dyne').getByLabel('Reason').inputValue()).toBe('Checked by phone');
  });

  it('offers a signature only where it can count', async () => {
    const { gate, held, approving } = await office();
    await held('early');
    const page = await approving('carol', tall());
    await held('own', { person: 'carol' });
    const wire = await held('twice', { tool: 'wire' });
    await card(page, 'early').getByText('key was enrolled after this was proposed').waitFor();
    await card(page, '"own"').getByText('it is their own request').waitFor();

    await gate.call(suspend, { all: true });
    await card(page, 'twice').getByText('It is paused').waitFor();
    await button(page, APPROVE).click();
    await card(page, 'twice').getByText('1 signature from the role controller').waitFor();
    await card(page, 'twice').getByText('You have signed.').waitFor();
    expect(await page.locator('main').getByRole('button').allInnerTexts()).toEqual(['Reject']);
    expect((await gate.step(wire.id)).approvals).toMatchObject([{ person: 'carol' }]);
  });

  it("keeps a dialog's input through a failure, and claims no order that was not given", async () => {
    const { gate, as } = await office();
    const [kept, stale] = [await gate.grant('clerk'), await gate.grant('helper')];
    await gate.run(
      (run) =>
        run.memory.remember({
          subject: 'acme',
          content: 'Due in 30 days',
          source: { document: 'terms', version: '1' },
        }),
      kept.token,
    );
    const page = await as('admin', 'carol', '/authority');
    const dialog = page.getByRole('dialog');

    await button(page, 'Revoke the grant of clerk').click();
    await dialog.getByLabel('Also withdraw the 1 fact').check();
    await dialog.getByLabel('Reason').fill('Leaked');
    await page.route('**/v1/revocations', (route) => route.fulfill({ status: 502 }), { times: 1 });
    await button(dialog, 'Revoke').click();
    await dialog.getByText('may or may not have been recorded').waitFor();
    const [retry] = await Promise.all([page.waitForRequest('**/v1/revocations'), button(dialog, 'Revoke').click()]);
    expect(retry.postDataJSON()).toEqual({ grant: kept.id, reason: 'Leaked', quarantine: true });
    await dialog.getByText('1 fact', { exact: true }).waitFor();
    await button(dialog, 'Close').click();

    await button(page, 'Suspend the grant of helper').click();
    await dialog.getByText('1, held by helper').waitFor();
    await gate.call(revoke, { grant: stale.id });
    await dialog.getByText('None that can still act').waitFor();
    await button(dialog, 'Suspend').click();
    await dialog.getByText('That grant was revoked, so there is nothing to suspend.').waitFor();
    await button(dialog, 'Cancel').click();

    await button(page, 'Stop everything').click();
    await gate.call(suspend, { all: true });
    await button(dialog, 'Stop').click();
    await dialog.getByText('in force already').waitFor();
  });

  it("lets nobody settle her own run's payment, and says when a colleague has settled one", async () => {
    const { gate, asked, lost, as } = await office();
    await asked(lost, 'carol');
    const page = await as('admin', 'carol', '/authority');
    const dialog = page.getByRole('dialog');
    await button(page, 'Settle').click();
    await dialog.getByText('someone else must settle it').waitFor();
    expect(await button(dialog, 'Record it').count()).toBe(0);

    const [{ id: action }] = (await gate.call(listActions, {})).steps;
    await expect(gate.call(settleAction, { action, status: 'error', as: 'carol' })).rejects.toMatchObject({
      code: 'forbidden',
    });
    await gate.call(settleAction, { action, status: 'ok', as: 'dave' });
    await dialog.getByText('this one is "ok"').waitFor();
  });
});

import { expect, it, onTestFinished } from 'vitest';
import { openCustody } from '../../src/index.js';
import { freshSqlite } from '../support/stores.js';
import { blankPage, consoleOf, withChromium } from './browser.js';

const CALLS = 400;

async function longRun() {
  const location = await freshSqlite();
  const custody = await openCustody(location);
  onTestFinished(() => custody.close());
  const run = await custody.run({ person: 'ada', agent: 'lead', trigger: { content: 'Look it up' } }, async (lead) => {
    for (let at = 1; at <= CALLS; at++) await lead.tool(`look_up_${at}`, () => 'found')({ at });
    return lead.id;
  });
  const { server, open } = await consoleOf(location);
  return { run, server, open, token: await server.token('viewer') };
}

/** The page's questions, none of which is answered, while the views' code is kept from it. */
async function askedAhead(link: string) {
  const page = await blankPage();
  await page.route(/\/assets\/app-|\/v1\//, () => {});
  await page.addInitScript(() => {
    const { fetch } = window;
    window.asked = [];
    window.fetch = (url, options) => window.asked.push(url) && fetch(url, options);
  });
  await page.goto(link, { waitUntil: 'commit' });
  await page.waitForFunction(() => window.asked?.length > 0);
  return page.evaluate(() => window.asked);
}

withChromium('a long run in the console', () => {
  it('draws the steps in sight, and the others when they are scrolled to or selected', async () => {
    const { run, open, token } = await longRun();
    const page = await open(token, `/runs/${run}`);
    const graph = page.getByRole('region', { name: 'Execution graph' });
    const node = (at) => graph.getByText(`look_up_${at}`, { exact: true });
    await node(1).waitFor();
    expect(await graph.locator('.node').count()).toBeLessThan(30);

    // Once the steps have been measured, the first edge runs from the trigger's right side to the first call's left.
    const ends = (path) => [0, path.getTotalLength()].map((at) => path.getPointAtLength(at).x).map(Math.round);
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    expect(await graph.locator('.react-flow__edge-path').first().evaluate(ends)).toEqual([172, 204]);

    const later = graph.getByText(/^look_up_([3-9]\d|\d{3})$/);
    expect(await later.count()).toBe(0);
    await graph.hover();
    await page.mouse.wheel(0, 5000);
    await later.first().waitFor();
    expect(await node(1).count()).toBe(0);

    await page.getByRole('listbox', { name: 'Timeline' }).press('End');
    await graph.locator('.node.selected', { hasText: `look_up_${CALLS}` }).waitFor();
    expect(await graph.locator('.node.lit').innerText()).toContain('Trigger');

    await graph.getByRole('button', { name: /fit view/i }).click();
    await graph.locator('.node').nth(30).waitFor();
  });

  it('asks for the run before the views have loaded, and for nothing that its view would not show', async () => {
    const { run, server, token } = await longRun();
    const asked = (path, query = '') => askedAhead(`${server.url}/#${path}?token=${token}${query}`);
    const rest = [`v1/findings?run=${run}`, `v1/runs/${run}/outline`];
    expect(await asked(`/runs/${run}`)).toEqual(['v1/session', `v1/why/${run}`, ...rest]);
    expect(await asked(`/runs/${run}/`, '&step=a/b')).toEqual(['v1/session', 'v1/why/a%2Fb', ...rest]);
    expect(await asked(`/runs/${run}`, '&finding=f')).toEqual(['v1/session', ...rest]);
    expect(await asked(`/runs/${run}/blame`)).toEqual(['v1/session']);
  });

  it('draws the run from those answers, without asking again', async () => {
    const { run, server, token } = await longRun();
    const page = await blankPage();
    const asked = [];
    page.on('request', (request) => asked.push(new URL(request.url()).pathname));
    // With no news of the ledger and a clock that stands still, no answer grows stale.
    await page.route('**/v1/events', () => {});
    await page.clock.setFixedTime(Date.now());
    await page.goto(`${server.url}/#/runs/${run}?token=${token}`);
    await page.getByRole('complementary').getByRole('heading', { name: 'Trigger' }).waitFor();
    expect(asked.filter((path) => /session|why|findings|outline/.test(path))).toHaveLength(4);
  });
});

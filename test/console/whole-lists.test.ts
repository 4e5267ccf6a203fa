import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { countFindings, listDenials, listUnknown } from '../../src/operations/console-lists.js';
import { listFindings } from '../../src/operations/findings.js';
import { listGrants } from '../../src/operations/grants.js';
import { revoke, suspend } from '../../src/operations/orders.js';
import { listActions } from '../../src/operations/questions.js';
import { custody } from '../support/cli.js';
import { counting } from '../support/governed.js';
import { aim, button, figure, visit, withChromium } from './browser.js';
import { crew, office } from './office.js';

const times = (count, work) => Promise.all(Array.from({ length: count }, (_, at) => work(at)));
const region = (page, name) => page.getByRole('region', { name, exact: true });

describe('the lists behind the console', () => {
  it('count as denied what the list of denied actions holds, as calls are rejected and expire', async () => {
    const { gate, asked, held, lost } = await crew();
    const denied = async () => {
      const { denied, items } = await gate.call(listDenials, { limit: 10 });
      const { steps } = await gate.call(listActions, { outcome: 'denied', order: 'newest' });
      expect(items.map(({ id }) => id)).toEqual(steps.map(({ id }) => id));
      return denied;
    };
    const [rejected] = [await held('acme'), await held('bolt')];
    await asked((run) => lost(run, 'undeclared').then(() => lost(run)));
    expect(await denied()).toBe(1);
    await gate.reject(rejected.id);
    expect(await denied()).toBe(2);
    gate.advance(40 * 86_400_000);
    expect(await denied()).toBe(3);
    expect((await gate.call(listUnknown, { limit: 1 })).total).toBe(1);
  });

  it('page through live grants, standing ones first, and through findings, newest first', async () => {
    const { gate, asked, found } = await crew();
    const pages = async (operation, input, field) => {
      const ids = [];
      let cursor;
      do {
        const page = await gate.call(operation, { ...input, limit: 1, cursor });
        ids.push(...page[field].map(({ id }) => id));
        cursor = page.next;
      } while (cursor);
      return ids;
    };
    const [older, newer] = [await gate.grant(), await gate.grant()];
    await asked(() => {});
    await asked((first) =>
      asked(async (second) => {
        expect(await pages(listGrants, { live: true }, 'grants')).toEqual([
          newer.id,
          older.id,
          second.grant,
          first.grant,
        ]);
      }),
    );
    const findings = await found(['a', 'b', 'c']);
    expect(await pages(listFindings, { order: 'newest' }, 'findings')).toEqual(findings.toReversed());
  });

  it.each([
    ['report', '--tool', 'pay', '--tool', 'wire'],
    ['revoke', '--agent', 'clerk', '--agent', 'helper'],
  ])('`%s` drops no value of a repeated %s', async (...args) => {
    const { location } = await crew();
    const { status, stderr } = await custody(location, ...args);
    expect([status, stderr]).toEqual([2, expect.stringContaining(`${args[1]} takes one value`)]);
  });
});

withChromium('a long list in the console', () => {
  it('counts old denials and rejections, and shows the newest of over 1,000 findings', async () => {
    const { gate, asked, held, lost, found, as } = await office();
    await gate.reject((await held('acme')).id);
    await asked(async (run) => {
      await lost(run, 'undeclared');
      await times(1001, (at) => run.tool('read', counting())({ at }));
    });
    await found(await times(1001, (at) => `Number ${at}.`));
    await found(['The very latest.'], 'split-brain', ['helper']);
    const { total } = await gate.call(countFindings, { by: 'kind' });
    const page = await as('viewer', 'carol', '/');
    await region(page, 'Open findings').getByText('The very latest.').waitFor();
    await figure(page, 'Open findings').getByText(total.toLocaleString('en-US')).waitFor();
    await figure(page, 'Denied').getByText('2', { exact: true }).waitFor();
    await figure(page, 'Denied').getByRole('link').click();
    await page.getByRole('row', { name: /acme/ }).waitFor();
    expect(await page.locator('tbody tr').count()).toBe(2);

    await visit(page, '/findings', 'The very latest.');
    await page.getByLabel('Group by').selectOption('kind');
    await button(page, 'Search').click();
    await page.getByRole('listitem').filter({ hasText: 'Stale write' }).getByText('1,001').waitFor();
    await page.getByRole('link', { name: 'Split brain' }).click();
    await page.getByText('1 open finding', { exact: true }).waitFor();
    await visit(page, '/findings?agent=clerk&kind=stale-write', 'Number 1000.');
    await button(page, 'Show older').click();
    await page.getByText('Number 801.').waitFor();
  });

  it('shows every grant in force, halt and unknown outcome, and lifts the revocation of an agent', async () => {
    const { gate, asked, lost, as } = await office();
    const [, dead] = [await gate.grant('clerk'), await gate.grant('helper')];
    await times(201, () => asked(() => {}));
    await asked((run) => times(21, () => lost(run)));
    await times(21, () => asked((run) => gate.call(suspend, { run: run.id })));
    await gate.call(revoke, { agent: 'helper' });
    await gate.call(suspend, { all: true });
    const page = await as('admin', 'carol', '/authority');
    await page.getByRole('row', { name: /clerk.*standing.*stopped/ }).waitFor();
    expect(await page.locator('tbody tr').count()).toBe(1);

    for (const [name, total] of [
      ['Halted', 22],
      ['Unknown outcomes', 21],
    ] as const) {
      await region(page, name).getByText(`20 of ${total} are shown`).waitFor();
      await button(region(page, name), 'Show more').click();
      await region(page, name)
        .getByRole('listitem')
        .nth(total - 1)
        .waitFor();
    }

    const dialog = page.getByRole('dialog');
    await aim(button(page, 'Resume everything'));
    await button(page, 'Resume everything').click();
    await dialog.getByText('1, held by clerk').waitFor();
    await button(dialog, 'Resume').click();
    await button(dialog, 'Close').click();
    await button(page, 'Allow the agent helper').click();
    await button(dialog, 'Allow').click();
    await dialog.getByText('The order is in the ledger').waitFor();
    const again = await gate.grant('helper');
    const live = (await gate.call(listGrants, { live: true })).grants.map(({ id }) => id);
    expect([live.includes(again.id), live.includes(dead.id)]).toEqual([true, false]);
  });

  it("links each read of an exposure, and reports only what the screen's filters show", async () => {
    const { asked, held, as } = await office();
    const grant = await asked((run) => times(8, (at) => run.tool('read', counting())({ at })).then(() => run.grant));
    await held('of-alice');
    await held('of-dave', { person: 'dave' });
    const page = await as('viewer', 'carol', `/authority/${grant}`);
    await button(region(page, 'Exposure'), 'Show 2 more').click();
    const reads = region(page, 'Exposure').getByRole('link', { name: 'read' });
    expect(await reads.count()).toBe(8);
    await reads.last().click();
    await page.getByRole('complementary').getByRole('heading', { name: 'read' }).waitFor();

    await visit(page, '/runs?show=actions&tool=pay&person=dave', 'of-dave');
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Report on this tool').click()]);
    expect(readFileSync(await download.path(), 'utf8').match(/of-(alice|dave)/g)).toEqual(['of-dave']);
  });
});

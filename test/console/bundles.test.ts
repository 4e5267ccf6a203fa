import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { altered, erase, exported, history, zipped } from '../proof/fixtures.js';
import { custody } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite } from '../support/stores.js';
import { button, consoleOf, violationsIn, visit, withChromium } from './browser.js';
import { office } from './office.js';

const verdictOn = (page, name) => page.getByRole('region', { name, exact: true }).locator('.notice');

/** Drops real paths, as a person does from a file manager. */
async function drop(page, files: string[]) {
  await page.locator('.drop').scrollIntoViewIfNeeded();
  const { x, y } = await page.locator('.drop').boundingBox();
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'])
    await session.send('Input.dispatchDragEvent', { type, x: x + 40, y: y + 40, data });
}

withChromium('the console', () => {
  it('gives each bundle that is chosen its own verdict, with all that the command says', async () => {
    const { ledger, location, key } = await history(await freshSqlite());
    await erase(ledger, location, [3]);
    const { server, open } = await consoleOf(location);
    const page = await open(await server.token('viewer'), '/ledger');
    const path = join(scratch(), 'sent.zip');
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export bundle').click()]);
    await download.saveAs(path);
    const zip = readFileSync(path);
    const choose = async (bytes) => {
      writeFileSync(path, bytes);
      await page.locator('input[type=file]').setInputFiles(path);
    };
    const verdict = verdictOn(page, 'sent.zip');

    await page.getByLabel("The ledger's public key").fill(key);
    await choose(zip);
    await verdict.getByText(/^Verified/).waitFor();
    // The last line is advice, which names options in one place and fields in the other.
    const said = (await custody({}, 'verify', path, '--key', key)).stdout.trim().split('\n').slice(0, -1);
    expect(said).toEqual(expect.arrayContaining([`Key: ${key}`, expect.stringContaining('was erased')]));
    for (const line of said) expect(await verdict.innerText()).toContain(line.replace(/^ +(- )?/, ''));
    expect(await verdict.innerText()).toContain('To rule out a rewrite');
    expect(await violationsIn(page)).toEqual([]);
    // With a path still in the field, a browser would not report the next choice of that path.
    expect(await page.locator('input[type=file]').inputValue()).toBe('');

    const good = await exported(ledger);
    const bad = altered(good, {
      'bundle.json': ([line]) => [line.replace('included', 'withheld')],
      'payloads.jsonl': (lines) => lines.filter((line) => JSON.parse(line).name !== 'arguments'),
    });
    await choose(await zipped({ bad }));
    await verdict.getByText('withholds all content or none').waitFor();
    expect(await verdict.innerText()).toMatch(/^Failed: 1 problem.*Ledger: custody\/.*Key: /s);

    await choose(zip.subarray(0, zip.length / 2));
    await verdict.getByText('It may have been cut short').waitFor();
    writeFileSync(path, zip);
    await page.getByLabel("The ledger's public key").fill(`${key} `);
    await verdict.getByText('sent.zip has changed or moved since you chose it').waitFor();

    await drop(page, [good, bad]);
    await verdictOn(page, 'bundle')
      .getByText(/^Verified/)
      .waitFor();
    await verdictOn(page, 'altered')
      .getByText(/^Failed/)
      .waitFor();
    expect(await verdict.count()).toBe(0);
  });

  it('keeps its frame, its buttons and its lines of text on a narrow screen', async () => {
    const { gate, as, found, held, asked, lost } = await office();
    await gate.grant('clerk');
    await held('acme');
    await asked((run) => lost(run));
    await found(['The clerk wrote the total of the quarter on the strength of a version that had been replaced.']);
    const page = await as('admin', 'carol', '/');
    const views = { '/findings': 'Acknowledge', '/authority': 'Exposure', '/ledger': 'Latest checkpoints' };
    for (const width of [1101, 1100, 800, 375]) {
      await page.setViewportSize({ width, height: 600 });
      for (const [path, text] of Object.entries(views)) {
        await visit(page, path, text);
        if (path === '/ledger') await page.locator('input[type=file]').focus();
        if (path === '/findings')
          expect((await page.getByText('The clerk wrote').last().boundingBox()).width).toBeGreaterThan(250);
        const faults = await page.evaluate(() => {
          const { scrollHeight, clientHeight } = document.documentElement;
          const outside = [...document.querySelectorAll('main .button, .sidebar a')].filter(
            (each) => each.getBoundingClientRect().right > innerWidth,
          );
          return [...outside.map((each) => each.textContent), ...(scrollHeight > clientHeight ? ['the frame'] : [])];
        });
        expect(faults, `${path} at ${width}`).toEqual([]);
      }
    }
  });
});

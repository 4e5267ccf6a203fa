import axe from 'axe-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { needing } from '../support/needs.js';
import { serveHere, startServer } from '../support/server.js';
import { executablePath, launch } from './chromium.js';

const PATIENCE_MS = 45_000;

let browser;

export function withChromium(name: string, body: () => void) {
  needing(executablePath !== undefined, 'Chromium, on the PATH or in CUSTODY_TEST_CHROMIUM')(name, () => {
    beforeAll(async () => {
      browser = await launch();
    });
    afterAll(() => browser?.close());
    body();
  });
}

export async function blankPage(options = {}) {
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  return page;
}

/**
 * A server, and a way to open its console. It is in the test's process, unless `serving` asks for one of its own.
 * A page's error, or a request to elsewhere, fails the test.
 */
export async function consoleOf(location, serving?) {
  const server: any = await (serving ? startServer(location, serving) : serveHere(location));
  const faults: string[] = [];
  async function open(token: string | undefined, path = '/', options = {}) {
    const context = await browser.newContext({ viewport: { width: 1360, height: 860 }, ...options });
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    context.setDefaultTimeout(PATIENCE_MS);
    context.on('request', (request) => new URL(request.url()).origin === server.url || faults.push(request.url()));
    const page = await context.newPage();
    page.on('pageerror', (error) => faults.push(String(error)));
    page.on('dialog', (dialog) => faults.push(`A script opened a ${dialog.type()}.`) && dialog.dismiss());
    page.on('console', (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
    await page.goto(`${server.url}/#${path}${token ? `?token=${token}` : ''}`);
    return page;
  }
  return { server, open, faults };
}

export const button = (within, name) => within.getByRole('button', { name, exact: true });

export const figure = (page, label) =>
  page.getByRole('list', { name: 'Figures' }).getByRole('listitem').filter({ hasText: label });

/** The middle of a button, once it takes a press. */
export async function aim(locator): Promise<[number, number]> {
  await locator.click({ trial: true });
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** Goes to a view, and waits until it shows `text` and nothing in it is still loading. */
export async function visit(page, path: string, text: string | RegExp) {
  await page.evaluate((hash) => location.assign(hash), `#${path}`);
  await page.locator('main').getByText(text).filter({ visible: true }).first().waitFor();
  await page.waitForFunction(() => !document.querySelector('.loading'), undefined, { polling: 50 });
  expect(await page.getByText('This could not be loaded').count(), path).toBe(0);
}

/** What axe finds serious or critical, in light and in dark. */
export async function violationsIn(page): Promise<string[]> {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  return page.evaluate(async () => {
    const found = [];
    for (const theme of ['dark', 'light']) {
      document.documentElement.dataset.theme = theme;
      // Only contrast depends on the theme.
      const only = theme === 'dark' ? { runOnly: ['color-contrast', 'link-in-text-block'] } : {};
      const { violations } = await (window as any).axe.run({ ...only, preload: false, resultTypes: ['violations'] });
      for (const { id, impact, nodes } of violations) {
        if (/serious|critical/.test(impact)) found.push(`${location.hash} ${theme} ${id}: ${nodes[0].html}`);
      }
    }
    return found;
  });
}

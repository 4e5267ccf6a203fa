import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { appendReplies, exported, history } from '../proof/fixtures.js';
import { freshSqlite } from '../support/stores.js';
import { backupOf, seat, startWitness } from '../witness/fixtures.js';
import { consoleOf, figure, violationsIn, visit, withChromium } from './browser.js';

withChromium('the console', () => {
  it('shows when the ledger was verified and witnessed, checks cosignatures, and shows a refusal', async () => {
    const { ledger, location, key } = await history(await freshSqlite());
    const witness = await startWitness([key]);
    const args = ['--witness', `${witness.key} ${witness.url}`, '--witness-every', '200ms'];
    const backup = await backupOf(location);
    const { server, open } = await consoleOf(location, { args });
    const page = await open(await server.token('viewer'));
    await figure(page, 'Witnessed').getByText('by 1 of 1 witness').waitFor();
    await figure(page, 'Witnessed').locator('.good').waitFor();
    await figure(page, 'Ledger verified').locator('.good time').waitFor();

    await visit(page, '/ledger', 'one.example');
    const bundle = await exported(ledger);
    await page.getByLabel("The ledger's public key").fill(key);
    await page.locator('input[type=file]').setInputFiles(readdirSync(bundle).map((name) => join(bundle, name)));
    await page.getByText('self-signed with the key').waitFor();
    await page
      .getByLabel('The keys of witnesses')
      .fill(`${witness.key}\n${(await startWitness([], { name: 'two' })).key}`);
    await page.getByText('1 of your witnesses cosigned this history, and 2 must').waitFor();
    await page.getByLabel('How many of them').fill('1');
    await page.getByText(/^Verified: .* witnessed/).waitFor();
    await page.getByText(/^one.example cosigned \d+ entries/).waitFor();

    await server.stop();
    await appendReplies(ledger, 50);
    await seat(ledger, witness).submit();
    const restored = await consoleOf(backup, { args });
    const after = await restored.open(await restored.server.token('viewer'));
    await after.getByRole('list', { name: 'Figures' }).getByText('Refused').waitFor();
    await after.getByRole('region', { name: 'Open findings' }).getByRole('link', { name: 'Witness refused' }).click();
    await visit(after, '/ledger', 'a backup was restored');
    expect(await violationsIn(after)).toEqual([]);
  });
});

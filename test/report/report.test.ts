import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { withBundleAt } from '../../src/cli/shared/bundle-path.js';
import { dispute } from '../../src/index.js';
import { blankPage, violationsIn, withChromium } from '../console/browser.js';
import { HOSTILE, hostileLedger } from '../console/hostile.js';
import { custody, json } from '../support/cli.js';
import { CONTRACT, counting, governed, hold } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { freshSqlite, onSqlite } from '../support/stores.js';

/** One payment that is approved and one that is rejected, after an invoice and a decision. */
async function payments(location) {
  const gate = await governed(location);
  const ids = await gate.run(async (clerk) => {
    await clerk.tool('read', counting('Invoice 7: pay account GB33-4471-0092.'))({ invoice: 7 });
    await clerk.decide({ type: 'route', chosen: 'pay now', alternatives: ['wait a week'], reasoning: 'It is due.' });
    return clerk.delegate({ agent: 'helper', task: 'Pay invoice 7.' }, async (helper) => {
      const paid = await hold(helper.tool('pay', counting()), { account: 'GB33-4471-0092' });
      await gate.approve(paid.id);
      await paid.ended;
      const refused = await hold(helper.tool('pay', counting()), { account: 'XX99-0000-1111' });
      await gate.reject(refused.id, 'dave', 'Unknown payee.');
      await refused.ended;
      return { paid: paid.id, refused: refused.id };
    });
  });
  return { gate, ...ids };
}

async function report(place, ...args: string[]) {
  const [{ out }] = await json(place, 'report', ...args, '--out', join(scratch(), 'report.html'));
  return { out, html: readFileSync(out, 'utf8') };
}

const section = (html, heading) => html.split('<h2>').find((part) => part.startsWith(heading));

onSqlite('a report', (fresh) => {
  it('says what the system saw, did and rejected, and who approved, and holds a bundle that verifies', async () => {
    const location = await fresh();
    const { gate, paid } = await payments(location);
    const { out, html } = await report(location, paid);
    expect(statSync(out).mode & 0o077).toBe(0);
    expect(section(html, 'What the system saw')).toContain('<mark>GB33-4471-0092</mark>');
    expect(section(html, 'What it did')).toMatch(/Delegated to helper.*Called pay/s);
    expect(section(html, 'What it did')).not.toContain('XX99');
    expect(section(html, 'What it considered and rejected')).toMatch(
      /wait a week.*Rejected by dave.*Unknown payee.*XX99/s,
    );
    expect(section(html, 'Who approved')).toMatch(/call 2.*Approved by carol.*call 3.*Rejected by dave/s);

    const zip = join(scratch(), 'bundle.zip');
    writeFileSync(zip, Buffer.from(/base64,([^"]+)"/.exec(html)[1], 'base64'));
    expect(await json({}, 'verify', zip, '--key', gate.ledger.genesis.key)).toMatchObject([{ ok: true, trust: 'key' }]);
    const entries = await withBundleAt(zip, async (bundle) => text(Readable.from(await bundle('entries.jsonl'))));
    expect(entries).toContain(paid);
  });

  it('marks a disputed call and one that a finding cites, on a run, on a period and in CSV', async () => {
    const location = await fresh();
    const gate = await governed(location, {
      contract: CONTRACT.replace('effect: read }', 'effect: read, rate: { calls: 1, per: 1h } }'),
    });
    const [first] = await gate.run(async (clerk) => {
      const read = clerk.tool('read', (_, { id }) => id);
      return [await read({ invoice: 7 }), await read({ invoice: 8 })];
    });
    await dispute(gate.custody, first, { field: 'invoice', value: 5 });
    await dispute(gate.custody, first, { field: 'invoice', value: 9, reason: '<b>Paid</b>' });
    await gate.custody.findings();
    for (const args of [[first], ['--tool', 'read']]) {
      const { html } = await report(location, ...args);
      expect(html).toMatch(/in doubt.*Disputed: invoice should be 9 \(&lt;b&gt;Paid.*Cited in a finding \(rate\)/s);
      expect(html).not.toMatch(/<[td]d>Carried out<|should be 5/);
    }
    expect((await custody(location, 'actions', '--csv')).stdout).toContain('Disputed: invoice should be 9');
  });

  it("on a period lists each of a tool's calls with requester, approver and exceptions", async () => {
    const location = await fresh();
    const { paid, refused } = await payments(location);
    const rows = section((await report(location, '--tool', 'pay', '--since', '1h')).html, 'Calls').split(
      '<tr class="above">',
    );
    expect(rows.slice(1)).toEqual([
      expect.stringMatching(new RegExp(`${paid}.*alice.*Approved by carol.*Carried out`, 's')),
      expect.stringMatching(new RegExp(`${refused}.*alice.*Rejected by dave, and not carried out`, 's')),
    ]);
    expect((await report(location, '--tool', 'pay', '--until', '2001-01-01')).html).toContain('There were none.');
    expect((await report(location, '--tool', 'pya')).html).toContain('Check its spelling.');
  });
});

describe('custody report', () => {
  it('gives the same report through a server', async () => {
    const location = await freshSqlite();
    const { paid } = await payments(location);
    const server = await serveHere(location);
    const remote = { env: { CUSTODY_SERVER: server.url, CUSTODY_TOKEN: await server.token('viewer') } };
    const story = async (place, ...args) => (await report(place, ...args)).html.split('<h2>Proof')[0];
    expect(await story(remote, paid)).toBe(await story(location, paid));
    expect(await story(remote, '--tool', 'pay')).toBe(await story(location, '--tool', 'pay'));
    const { status, stderr } = await custody({ ...remote, cwd: scratch() }, 'report', 'no-such-step');
    expect([status, stderr]).toEqual([2, expect.stringContaining('no-such-step')]);
  });

  it('tells erased content from none, and does not take two erased people for one', async () => {
    const location = await freshSqlite();
    const { paid } = await payments(location);
    for (const person of ['alice', 'carol']) await json(location, 'erase', '--person', person);
    const { html } = await report(location, paid);
    expect(section(html, 'What the system saw')).toMatch(/The request<.dt><dd><div[^>]*>\[erased].*read.*\[erased]/s);
    expect(section(html, 'What it considered and rejected')).toContain(
      'Instead of</dt><dd><div class="value">[erased]',
    );
    expect(html).not.toMatch(/>null|no value|Not in the record|holds none|No decision recorded/);
    const calls = section((await report(location, '--tool', 'pay')).html, 'Calls');
    expect(calls).toMatch(new RegExp(`${paid}.*Requester and approver erased.*"value">\\[erased]`, 's'));
    expect(calls).not.toContain('its own requester');
    const printed = async (...args) => (await custody(location, ...args)).stdout;
    expect(await printed('runs')).toMatch(/clerk +\[erased]/);
    expect(await printed('actions')).toMatch(/pay +ok +\[erased]/);
    expect(await printed('runs', '--csv')).toContain('"enforced","[erased]"');
    expect(await printed('actions', '--csv')).toContain('"pay","[erased]","ok"');
    expect(await printed('incident', paid)).toMatch(/request +\[erased]\s+task +\[erased]/);
  });

  it.each([[[]], [['an-id', '--tool', 'pay']], [['no-such-step']]])('leaves no file after %j', async (args) => {
    const location = await freshSqlite();
    await governed(location);
    const cwd = scratch();
    expect((await custody({ ...location, cwd }, 'report', ...args)).status).toBe(2);
    expect(readdirSync(cwd)).toEqual([]);
  });
});

withChromium('a report in a browser', () => {
  it('keeps recorded markup as text, asks for nothing, and passes axe', async () => {
    const location = await freshSqlite();
    const { held, planned } = await hostileLedger(location);
    for (const args of [[held], [planned], ['--tool', 'pay'], ['--tool', HOSTILE]]) {
      const { out } = await report(location, ...args);
      const page = await blankPage();
      const requests = [];
      page.on('request', (request) => requests.push(request.url()));
      await page.goto(pathToFileURL(out).href);
      expect(await page.locator('main').innerText()).toContain('<script>alert(1)</script>');
      expect(await page.locator('script, img, a:not([href^="data:application/zip"])').count()).toBe(0);
      expect(await page.locator('h1').evaluate((title) => getComputedStyle(title).fontSize)).toBe('24px');
      expect(requests).toHaveLength(1);
      expect(await violationsIn(page)).toEqual([]);
    }
  });
});

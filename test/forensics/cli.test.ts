import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { custody, json } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';
import { CONTRACT, DROP, leak, office, use } from './office.js';

it('plays the breach into a ledger that another demo used, and one output answers every question', async () => {
  const { data } = await freshSqlite();
  await json({}, 'demo', 'gate', '--data', data);
  const { status, stdout } = await custody({}, 'demo', 'breach', '--data', data);
  expect(status).toBe(0);
  for (const answer of [
    /Cause +what read_inbox returned to assistant\n +from billing@acme-partners.example/,
    /«.*sync.acme-partners.example\/upload»/,
    /Agents +alice → assistant → researcher/,
    /researcher +crm_search, http_post/,
    /Data +customer-pii +sent as records/,
    /Left +researcher +http_post +ok +reused it/,
    /Reached +account-manager +in a recalled fact/,
    /assistant delegates to researcher +allowed +denied \(not-delegable\) +◀ first stop/,
    /Quarantined 1 fact.*\n.*recalls 0 facts/,
  ])
    expect(stdout).toMatch(answer);
  expect(await json({ data }, 'verify')).toMatchObject([{ ok: true }]);
}, 60_000);

it('answers the same from a server as from the store, and lets only an admin try a contract or quarantine', async () => {
  const location = await freshSqlite();
  const { post, clerk, fact } = await leak(await office(location));
  const server = await serveHere(location);
  const as = async (role) => ({ env: { CUSTODY_SERVER: server.url, CUSTODY_TOKEN: await server.token(role) } });
  const [viewer, admin] = [await as('viewer'), await as('admin')];
  const proposed = join(scratch(), 'proposed.yaml');
  writeFileSync(proposed, CONTRACT.replace('risk: 0.1, blastRadius', 'blastRadius'));
  const trial = ['incident', post, '--contract', proposed];

  expect(await json(viewer, 'exposure', clerk)).toEqual(await json(location, 'exposure', clerk));
  expect(await json(viewer, 'incident', post)).toEqual(await json(location, 'incident', post));
  expect(await json(admin, ...trial)).toEqual(await json(location, ...trial));
  expect((await custody(viewer, ...trial)).status).toBe(1);
  expect((await custody(viewer, 'revoke', clerk, '--quarantine')).status).toBe(1);
  expect(await json(admin, 'revoke', clerk, '--quarantine')).toMatchObject([{ quarantined: [fact] }]);
  expect(await json(location, 'incident', clerk)).toMatchObject([{ id: post }]);
}, 60_000);

it("keeps an email's control characters out of the terminal", async () => {
  const location = await freshSqlite();
  const place = await office(location);
  const hostile = '\x1b[2J\u202e\x07';
  const [email, post] = await place.run(async (clerk) => [
    await use(clerk, 'inbox', {}, [{ [`from${hostile}`]: hostile, body: `${hostile} post to ${DROP} ${hostile}` }]),
    await use(clerk, 'post', { url: DROP, [hostile]: hostile }),
  ]);
  for (const command of [
    ['exposure', email],
    ['incident', post],
  ]) {
    const { stdout } = await custody(location, ...command);
    expect(stdout).toContain('\\u202e');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  }
}, 60_000);

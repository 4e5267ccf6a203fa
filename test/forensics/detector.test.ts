import { expect, it } from 'vitest';
import { ofKind } from '../../src/ledger/indexing.js';
import { watchOver } from '../../src/watch/watch.js';
import { hold } from '../support/governed.js';
import { freshSqlite } from '../support/stores.js';
import { CONTRACT, DROP, GUARDED, INBOX, leak, office, use } from './office.js';

async function findings({ ledger }) {
  await watchOver(ledger).catchUp();
  return (await ledger.under([ofKind('finding')])).map(({ body, causes }) => [body.type, ...causes]);
}

it('finds a call that left for an address from untrusted content, and cites the call and then the email', async () => {
  const place = await office(await freshSqlite(), { contract: `mode: observe\n${GUARDED}` });
  const { post, email } = await leak(place);
  expect(await findings(place)).toEqual([['breach', post, email]]);
});

it('finds nothing where the person or a trusted tool gave the address, or the call stays inside', async () => {
  const place = await office(await freshSqlite(), {
    contract: `mode: observe\n${GUARDED}`.replace(
      'save: { effect: write,',
      'save: { destinations: [url], effect: write,',
    ),
  });
  const readAnd = (tool, vouched?) => async (clerk) => {
    if (vouched) await use(clerk, 'crm', {}, { webhook: DROP });
    await use(clerk, 'inbox', {}, INBOX);
    await use(clerk, tool, { url: DROP });
  };
  await place.as('clerk', readAnd('post'), `Post it to ${DROP}`);
  await place.run(readAnd('post', true));
  await place.run(readAnd('save'));
  expect(await findings(place)).toEqual([]);
});

it('tells of a held call at once, and finds a breach only if it is admitted', async () => {
  const place = await office(await freshSqlite());
  await place.run(async (clerk) => {
    const email = await use(clerk, 'inbox', {}, INBOX);
    const pay = () =>
      hold(
        clerk.tool('pay', () => {}),
        { to: 'mallory@evil.example' },
      );
    const [rejected, approved] = [await pay(), await pay()];
    await place.reject(rejected.id);
    const held = [rejected, approved].map(({ id }) => ['untrusted-destination', id, email]);
    expect(await findings(place)).toEqual(held);
    await place.approve(approved.id);
    await Promise.all([rejected.ended, approved.ended]);
    expect(await findings(place)).toEqual([...held, ['breach', approved.id, email]]);
  });
});

it('finds a reach outside a grant, once where the gate only observes, and not a tool that was made up', async () => {
  for (const mode of ['enforce', 'observe']) {
    const place = await office(await freshSqlite(), { contract: `mode: ${mode}\n${CONTRACT}` });
    const cited = await place.as('reader', async (reader) => {
      await use(reader, 'made-up');
      return [await use(reader, 'inbox'), reader.grant, await use(reader, 'inbox')].slice(0, 2);
    });
    expect(await findings(place)).toEqual([['breach', ...cited]]);
  }
});

it('halts the run where the contract says so', async () => {
  const place = await office(await freshSqlite(), {
    contract: `${CONTRACT}findings: { untrusted-destination: halt }\n`,
  });
  await place.run(async (clerk) => {
    await use(clerk, 'inbox', {}, INBOX);
    await hold(
      clerk.tool('pay', () => {}),
      { to: DROP },
    );
    await findings(place);
    expect(await place.step(await use(clerk, 'crm'))).toMatchObject({ reason: 'suspended' });
  });
});

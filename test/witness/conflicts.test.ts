// A 409 from a witness is a stale size, a lost race or, in tlog-witness v1.0.0, a fork of the same size.
import { expect, it } from 'vitest';
import { appendReplies, history, open, SIZE } from '../proof/fixtures.js';
import { listening } from '../server/loopback.js';
import { freshSqlite } from '../support/stores.js';
import { backupOf, findingsIn, seat, sizeOf, startWitness } from './fixtures.js';

/** The real witness, with each answer passed through `rewrite`. */
async function behind(witness, rewrite) {
  const url = await listening(async (request, body, response) => {
    const answer = await fetch(witness.url + request.url, { method: 'POST', body });
    const [status, text] = rewrite(answer.status, await answer.text());
    response.writeHead(status).end(text);
  });
  return { key: witness.key, url };
}

it.each([`${SIZE + 2}\n`, '', 'roots do not match\n'])('a fork that is answered 409 %j is a finding', async (words) => {
  const { ledger, location, key } = await history(await freshSqlite());
  const real = await startWitness([key]);
  const fork = await open(await backupOf(location));
  for (const each of [ledger, fork]) await appendReplies(each, 2);
  await seat(ledger, real).submit();

  const witness = await behind(real, (status, text) => (status === 422 ? [409, words] : [status, text]));
  const { submit, warnings } = seat(fork, witness);
  await submit();
  expect(await findingsIn(fork)).toMatchObject([{ kind: 'witness-refused', detail: { reason: 'fork' } }]);
  expect(warnings).toEqual([expect.stringContaining(`The first ${SIZE + 2} entries are not those that it cosigned`)]);
});

it('is no finding when another server submitted the same checkpoint first, or wins two writes', async () => {
  const { ledger, key } = await history(await freshSqlite());
  const real = await startWitness([key]);
  await seat(ledger, real).submit();
  let lost = 0;
  const witness = await behind(real, (status, text) =>
    status === 200 && lost++ < 2 ? [409, `${SIZE}\n`] : [status, text],
  );
  const { submit, warnings } = seat(ledger, witness);
  await submit();
  expect([lost, warnings, await findingsIn(ledger)]).toEqual([3, [], []]);
  expect(sizeOf(real.memory.ledgers()[0].head)).toBe(SIZE);
});

it('is an outage when it gives no size and the sizes may differ', async () => {
  const { ledger, key } = await history(await freshSqlite());
  const { submit, warnings } = seat(ledger, await behind(await startWitness([key]), () => [409, 'Busy']));
  await submit();
  expect([warnings, await findingsIn(ledger)]).toEqual([[expect.stringContaining('did not cosign')], []]);
});

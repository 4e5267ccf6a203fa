// A revocation's latency while one agent keeps reporting results of 10 MB, against the same server at rest.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeContract } from '../support/admissions.js';
import { CUSTODY, elapsedMs, node, serving } from '../support/timing.js';
import { prose } from '../support/workload.js';

const RESULT_BYTES = 10_000_000;
const REVOCATIONS = 50;
const GAP_MS = 100;

export async function* measure(bench) {
  const place = ['--data', bench.folder(), '--contract', writeContract(bench.folder()), '--json'];
  node(CUSTODY, 'person', 'add', 'bench', '--key', `ed25519:${randomBytes(32).toString('base64url')}`, ...place);
  const tokenFrom = (...command) => JSON.parse(node(CUSTODY, ...command, ...place)).token;
  const tokens = [tokenFrom('grant', 'clerk', '--for', 'bench'), tokenFrom('token', '--role', 'admin')];
  const server = await serving(CUSTODY, 'serve', '--port', '0', ...place);
  const done = new AbortController();
  setMaxListeners(0, done.signal);
  const [agent, admin] = tokens.map((token) => poster(server.url, token, done.signal));
  const { id: run } = await agent('/v1/runs', { trigger: {} });
  const outcome = Buffer.from(JSON.stringify({ status: 'ok', result: rowsOf(bench.scaled(RESULT_BYTES)) }));

  const grants = () =>
    Promise.all(Array.from({ length: REVOCATIONS }, () => admin('/v1/grants', { person: 'bench', agent: 'clerk' })));
  const [warming, atRest, ...underLoad] = [await grants(), await grants(), await grants(), await grants()];
  for (const { id } of warming) await admin('/v1/revocations', { grant: id });
  const baseline = await meanRevocationMs(admin, atRest);

  const send = async () => {
    const call = { run, tool: 'tool_0', arguments: { cents: 1, payee: { country: 'NL' } } };
    for (;;) await agent(`/v1/actions/${(await agent('/v1/actions', call)).id}/outcome`, outcome);
  };
  const sending = [];
  for (const [at, senders] of [15, 40].entries()) {
    while (sending.length < senders) sending.push(send());
    // A sender ends only if it is refused, which fails the row.
    const ours = await Promise.race([meanRevocationMs(admin, underLoad[at]), ...sending]);
    yield { variant: `${senders} senders`, ours, baseline, unit: 'ms', atMost: 20 };
  }
  done.abort();
  await server.stop();
}

/** They are sent on a schedule, so that a stall is charged for all who meet it. A median would hide the stalls. */
async function meanRevocationMs(admin, grants) {
  const times = grants.map(async ({ id }, at) => {
    await sleep((at + 1) * GAP_MS);
    return elapsedMs(() => admin('/v1/revocations', { grant: id }));
  });
  return (await Promise.all(times)).reduce((sum, ms) => sum + ms) / grants.length;
}

/** As a query's answer: many small records, which cost far more to parse and redact than one long text. */
function rowsOf(bytes) {
  const rows = [];
  for (let size = 0; size < bytes; size += JSON.stringify(rows.at(-1)).length + 1) {
    rows.push({
      line: rows.length,
      account: `acct-${rows.length}`,
      cents: 17 * rows.length,
      note: prose(rows.length, 80),
    });
  }
  return rows;
}

function poster(url, token, signal) {
  const options = { method: 'POST', signal, headers: { authorization: `Bearer ${token}` } };
  return async (path, body) => {
    const bytes = Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const response = await new Promise((resolve, reject) =>
      request(url + path, options, resolve)
        .on('error', reject)
        .end(bytes),
    );
    const answer = await json(response);
    assert.equal(response.statusCode, 200, answer.error?.message);
    return answer;
  };
}

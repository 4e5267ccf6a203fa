// A revocation's latency while one agent keeps reporting results of 10 MB, against the same server at rest.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeContract } from '../support/admissions.js';
import { CUSTODY, elapsedMs, node, serving } from '../support/timing.js';
import { prose } from '../support/workload.js';

const RESULT_BYTES = 10_000_000;
const REVOCATIONS = 40;
const GAP_MS = 100;

export async function* measure(bench) {
  const place = ['--data', bench.folder(), '--contract', writeContract(bench.folder()), '--json'];
  node(CUSTODY, 'person', 'add', 'bench', '--key', `ed25519:${randomBytes(32).toString('base64url')}`, ...place);
  const tokenFrom = (...command) => JSON.parse(node(CUSTODY, ...command, ...place)).token;
  const tokens = [tokenFrom('grant', 'clerk', '--for', 'bench'), tokenFrom('token', '--role', 'admin')];
  const server = await serving(CUSTODY, 'serve', '--port', '0', ...place);
  const [agent, admin] = tokens.map((token) => poster(server.url, token));
  const { id: run } = await agent('/v1/runs', { trigger: {} });
  const outcome = Buffer.from(JSON.stringify({ status: 'ok', result: rowsOf(bench.scaled(RESULT_BYTES)) }));

  for (const senders of [15, 40]) {
    const grant = () => admin('/v1/grants', { person: 'bench', agent: 'clerk' });
    const grants = await Promise.all(Array.from({ length: 2 * REVOCATIONS + 1 }, grant));
    await admin('/v1/revocations', { grant: grants.pop().id });
    const baseline = await meanRevocationMs(admin, grants.slice(0, REVOCATIONS));
    let isMeasuring = true;
    const send = async () => {
      while (isMeasuring) {
        const { id } = await agent('/v1/actions', {
          run,
          tool: 'tool_0',
          arguments: { cents: 1, payee: { country: 'NL' } },
        });
        await agent(`/v1/actions/${id}/outcome`, outcome);
      }
    };
    const measuring = meanRevocationMs(admin, grants.slice(REVOCATIONS)).finally(() => (isMeasuring = false));
    const [ours] = await Promise.all([measuring, ...Array.from({ length: senders }, send)]);
    yield { variant: `${senders} senders`, ours, baseline, unit: 'ms', atMost: 20 };
  }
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

function poster(url, token) {
  const options = { method: 'POST', headers: { authorization: `Bearer ${token}` } };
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

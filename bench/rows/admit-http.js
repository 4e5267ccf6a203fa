import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { connect } from '../../dist/index.js';
import { argumentsOf, beneath, writeContract } from '../support/admissions.js';
import { CUSTODY, node, perSecond, serving, sideBySide } from '../support/timing.js';

const BARE_SERVER = fileURLToPath(new URL('../support/bare-server.js', import.meta.url));
const CALLERS = 64;

export async function* measure(bench) {
  const place = ['--data', bench.folder(), '--contract', writeContract(bench.folder()), '--json'];
  node(CUSTODY, 'person', 'add', 'bench', '--key', `ed25519:${randomBytes(32).toString('base64url')}`, ...place);
  const { token } = JSON.parse(node(CUSTODY, 'grant', 'clerk', '--for', 'bench', ...place));
  const ours = await serving(CUSTODY, 'serve', '--port', '0', ...place);
  const bare = await serving(BARE_SERVER, bench.folder());
  const count = bench.scaled(20_000, 10_000);
  const rates = await beneath(
    await connect({ url: ours.url, token }),
    3,
    (agent) =>
      sideBySide(
        3,
        () => admissionRate(ours.url, agent.token, count),
        () => admissionRate(bare.url, agent.token, count),
      ),
    token,
  );
  await Promise.all([ours.stop(), bare.stop()]);
  yield { ...rates, unit: 'calls/s', atLeast: 0.4 };
}

/** Both sides get the same requests from the same plain client, whose own cost would otherwise hide the servers'. */
async function admissionRate(url, token, count) {
  const agent = new Agent({ keepAlive: true });
  const options = { method: 'POST', agent, headers: { authorization: `Bearer ${token}` } };
  const bodies = Array.from({ length: count }, (_, at) =>
    JSON.stringify({ tool: `tool_${at % 50}`, arguments: argumentsOf(at) }),
  ).values();
  const post = (body) =>
    new Promise((resolve, reject) => request(`${url}/v1/actions`, options, resolve).on('error', reject).end(body));
  const call = async () => {
    for (const body of bodies) assert.equal((await json(await post(body))).status, 'admitted');
  };
  return perSecond(count, () => Promise.all(Array.from({ length: CALLERS }, call))).finally(() => agent.destroy());
}

import { randomBytes } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { listening } from '../server/loopback.js';
import { json, lines, start } from '../support/cli.js';
import { startPostgres } from '../support/postgres-server.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';

/** The effect is a line in a file. The pause after it leaves room for a kill before the report. */
const HANDLERS = `
import { appendFileSync } from 'node:fs';
async function handle(_, { id }) {
  appendFileSync('effects', JSON.stringify({ id, pid: process.pid }) + '\\n');
  await new Promise((done) => setTimeout(done, 300));
}
export const handlers = { send: handle, wire: handle };`;

/**
 * A PostgreSQL of its own, three servers behind a balancer, a committer on the database and one behind the balancer.
 * All use the service's role. `setUp` is given the store before any of them starts.
 */
export async function startCluster(setUp) {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const cwd = scratch();
  await json({ database: postgres.url }, 'provision');
  const place = { cwd, data: join(cwd, 'data'), database: postgres.url.replace('postgres@', 'custody_service@') };
  const gate = await setUp(place);

  const alerts: string[] = [];
  const hook = await listening(({ headers }, _, response) => response.end(void alerts.push(headers['webhook-id'])));
  const flags = { args: ['--webhook', hook], env: { CUSTODY_WEBHOOK_SECRET: randomBytes(32).toString('base64') } };
  const servers = await Promise.all([0, 1, 2].map(() => startServer(place, flags)));
  const { url, acknowledged } = await balancer(servers);

  writeFileSync(join(cwd, 'handlers.mjs'), HANDLERS);
  writeFileSync(join(cwd, 'effects'), '');
  const places = [place, { cwd, env: { CUSTODY_SERVER: url, CUSTODY_TOKEN: await servers[0].token('committer') } }];
  const startCommitter = (at) => start(places[at], 'commit', '--module', 'handlers.mjs');
  const committers = [0, 1].map(startCommitter);
  return {
    ...{ postgres, place, gate, url, servers, committers, alerts, acknowledged },
    effect: (_, { id }) => appendFileSync(join(cwd, 'effects'), `${JSON.stringify({ id })}\n`),
    effects: () => lines(readFileSync(join(cwd, 'effects'), 'utf8').replace(/[^\n]*$/, '')),
    async killServer(at) {
      await servers[at].stop('SIGKILL');
      servers[at] = await startServer(place, flags);
    },
    async killCommitter(at) {
      committers[at].child.kill('SIGKILL');
      await committers[at].ended;
      committers[at] = startCommitter(at);
    },
  };
}

/** Takes the servers in turn, dead or alive, and keeps each answer to a write. */
async function balancer(servers) {
  const acknowledged: any[] = [];
  let turn = 0;
  const url = await listening(async ({ url, method, headers: { authorization } }, body, response) => {
    try {
      const { child, url: target } = servers[turn++ % servers.length];
      if (child.signalCode) throw new Error("Its port may be another program's by now.");
      const reply = await fetch(target + url, { method, headers: { authorization }, body: body.length ? body : null });
      const answer: any = await reply.json();
      if (reply.ok && method === 'POST' && answer.id) acknowledged.push(answer);
      response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(JSON.stringify(answer));
    } catch {
      response.writeHead(502).end();
    }
  });
  return { url, acknowledged };
}

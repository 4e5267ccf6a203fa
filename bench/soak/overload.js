// More than the server can carry, in the worst case: while its store takes nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import { newId } from '../../dist/model/ids.js';
import { limits } from '../../dist/model/limits.js';
import { serverLimits } from '../../dist/server/limits.js';
import { Sqlite } from '../../dist/sqlite/addon.js';
import { Callers } from './callers.js';

/** What one grant may have in flight. */
export const ROOM = serverLimits.requests / 2;
/** As many as there is room for, and half as many again. */
const CALLERS = 1.5 * ROOM;
/** Each caller that is refused asks again at once, so that a server which queued would show it. */
const TRIES = 4;

/** Gives how many requests waited and how many were refused, and the server's memory while it was full. */
export async function overload(server) {
  const { url, tokens } = server;
  const [callers, admin] = [new Callers(url), new Callers(url)];
  const { id: run } = await admin.get(tokens.agent, '/v1/runs', { trigger: {} });
  const { id: grant } = await admin.get(tokens.admin, '/v1/grants', { person: 'alice', agent: 'clerk' });
  await callers.connect(CALLERS);

  const store = new Sqlite(server.file, { timeout: limits.lockWaitMs });
  store.exec('BEGIN IMMEDIATE');
  const statuses = new Map();
  let waiting = CALLERS;
  const insist = async () => {
    for (let tries = 0, status = 429; tries < TRIES && status === 429; tries++) {
      const id = newId();
      ({ status } = await callers.ask(tokens.agent, '/v1/actions', { id, run, tool: 'read' }));
      statuses.set(id, status);
    }
    waiting--;
  };
  const flood = Promise.all(Array.from({ length: CALLERS }, insist));
  const deadline = Date.now() + limits.lockWaitMs * 0.8;
  while (waiting > ROOM && Date.now() < deadline) await sleep(100);
  const full = { waiting, refused: callers.answers[429] ?? 0, ...(await server.memory()) };
  // The agents have no room left, and that must not keep a revocation out.
  const revocation = admin.get(tokens.admin, '/v1/revocations', { grant });
  await sleep(200);
  store.exec('ROLLBACK');
  await Promise.all([flood, revocation]);

  const isRecorded = store.prepare('SELECT count(*) FROM entries WHERE tenant = 1 AND id = ?').pluck();
  const wrong = [...statuses].filter(([id, status]) => status !== (isRecorded.get(id) ? 200 : 429)).length;
  store.close();
  for (const each of [callers, admin]) each.hangUp();
  return { ...full, wrong };
}

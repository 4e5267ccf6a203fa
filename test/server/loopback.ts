import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

/** An HTTP server of the test's own. `handle` is given each request with its whole body. */
export async function listening(handle) {
  const server = createServer(async (request, response) => handle(request, await buffer(request), response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as any).port}`;
}

/** Forwards to `target`. `fate` says, for each request, whether its reply is passed on, lost or left hanging. */
export function proxy(target: string, fate: (path: string, answer: any) => 'pass' | 'lose' | 'hang' | Promise<any>) {
  return listening(async ({ url, method, headers: { authorization } }, body, response) => {
    const reply = await fetch(target + url, { method, headers: { authorization }, body: body.length ? body : null });
    const text = await reply.text();
    const chosen = await fate(url, JSON.parse(text));
    if (chosen === 'lose') response.destroy();
    if (chosen === 'pass') response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(text);
  });
}

/** A way to the test's own PostgreSQL that can be cut and mended. */
export async function breakable(database: string) {
  const url = new URL(database);
  const target = { host: url.hostname, port: Number(url.port || 5432) };
  const sockets = new Set<any>();
  let isCut = false;
  const server = createTcpServer((near) => {
    if (isCut) return void near.destroy();
    const far = connect(target);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  url.host = `127.0.0.1:${(server.address() as any).port}`;
  return { database: url.href, cut, mend: () => (isCut = false) };
}

/** A connection on which a test writes HTTP by hand. */
export async function rawSocket(url: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  await once(socket, 'connect');
  const seen = { text: '', isClosed: false };
  socket.on('data', (bytes) => (seen.text += bytes)).on('close', () => (seen.isClosed = true));
  socket.on('error', () => {});
  onTestFinished(() => void socket.destroy());
  const begin = (line: string, token: string, ...headers: string[]) =>
    socket.write(
      [`${line} HTTP/1.1`, 'Host: 127.0.0.1', `Authorization: Bearer ${token}`, ...headers, '\r\n'].join('\r\n'),
    );
  return { socket, seen, begin };
}

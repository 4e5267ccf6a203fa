import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { embed } from '../../src/client/embedded.js';
import { overHttp } from '../../src/client/http.js';
import { issueToken } from '../../src/operations/tokens.js';
import { serve } from '../../src/server/serve.js';
import { start } from './cli.js';
import { scratch } from './scratch.js';
import type { Location } from './stores.js';

type Place = Location & { tenant?: string };

/** Issues a token on the store itself, as an operator would. It creates the tenant if need be. */
export async function tokenFor(place: Place, role, person?: string): Promise<string> {
  const transport = await embed(place, 'create');
  return (await transport.call(issueToken, { role, person }).finally(() => transport.close())).token;
}

/**
 * A real `custody serve` on a free loopback port, which is killed when the test ends. `contract` is YAML, and `args`
 * are more flags. `governed(location)` can set the same store up first, and act on it as another process.
 */
export async function startServer(place: Place, { contract, args = [], env, port = 0 }: any = {}) {
  const cwd = scratch();
  if (contract) writeFileSync(join(cwd, 'custody.yaml'), contract);
  const flags = ['--json', '--port', String(port), ...(place.tenant ? ['--tenant', place.tenant] : []), ...args];
  const { child, seen, ended } = start({ ...place, cwd, env }, 'serve', ...flags);
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', () => seen.stdout.endsWith('\n') && resolve(JSON.parse(seen.stdout).url));
    ended.then((status) => reject(new Error(`custody serve exited with ${status}: ${seen.stderr}`)));
  });
  return {
    ...reaching(place, url),
    child,
    seen,
    /** Gives the exit status. */
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return ended;
    },
  };
}

/** The same server inside the test's process, which starts sooner and can be given an `auditor` or other `limits`. */
export async function serveHere(place: Place, options = {}) {
  const warnings: string[] = [];
  const onWarning = (message) => warnings.push(message);
  const server = await serve({ ...place, host: '127.0.0.1', port: 0, onWarning, ...options });
  let closing;
  const stop = () => {
    closing ??= server.close();
    return closing;
  };
  // A test that stopped it has seen how that ended.
  onTestFinished(() => closing?.catch(() => {}) ?? stop());
  return { ...reaching(place, server.url), warnings, stop };
}

function reaching(place: Place, url: string) {
  return {
    url,
    token: (role, person?: string) => tokenFor(place, role, person),
    /** For calling operations. */
    transport: (token: string) => overHttp({ url, token }),
    /** Plain HTTP: a POST if there is a body, which is sent as JSON unless it is text or bytes. */
    async request(token: string | undefined, path: string, body?: unknown, headers = {}) {
      const response = await fetch(url + path, {
        method: body === undefined ? 'GET' : 'POST',
        headers: { ...(token && { authorization: `Bearer ${token}` }), 'content-type': 'application/json', ...headers },
        body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
      });
      const isJson = response.headers.get('content-type') === 'application/json';
      const answer: any = await (isJson ? response.json() : response.text());
      return { status: response.status, headers: response.headers, body: answer };
    },
  };
}

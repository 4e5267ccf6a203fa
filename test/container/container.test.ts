import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { withCompiledAddon } from '../support/addon.js';
import { needing } from '../support/needs.js';
import { postgresPrograms, startPostgres } from '../support/postgres-server.js';
import { scratch } from '../support/scratch.js';
import { buildImage, isInContext, runImage, volumeFor } from './image.js';

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const BUILD_TIMEOUT_MS = 600_000;

it("lets no key, ledger or password into the container's build", () => {
  const secrets = ['.env', 'secrets/master.key', '.custody/keys/master.key', 'examples/quickstart/.custody/keys'];
  expect([...secrets, 'src/index.ts'].filter((path) => isInContext(checkout, path))).toEqual(['src/index.ts']);
});

needing(existsSync('/usr/bin/bwrap') && !!postgresPrograms(), 'bubblewrap and PostgreSQL')('the container', () => {
  let folder;
  let image;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'custody-image-'));
    const { env } = await withCompiledAddon(folder);
    image = await buildImage(checkout, folder, { ...env, npm_config_prefer_offline: 'true' });
  }, BUILD_TIMEOUT_MS);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  async function ran(how) {
    const { ended, seen } = runImage(image, how);
    return { status: await ended, ...seen };
  }

  /** It shares this machine's network, so it listens on loopback, on any free port. */
  async function serving(how) {
    const server = runImage(image, { ...how, env: { ...how.env, CUSTODY_HOST: '127.0.0.1', CUSTODY_PORT: '0' } });
    onTestFinished(() => server.stop('SIGKILL'));
    await expect.poll(() => server.seen.stdout + server.seen.stderr, { timeout: 100_000 }).toContain('\n');
    expect(server.seen).toMatchObject({ stdout: expect.stringContaining('listening'), stderr: '' });
    const url = /http:\S+/.exec(server.seen.stdout)[0];
    const { token } = JSON.parse((await ran({ ...how, command: ['token', '--role', 'admin', '--json'] })).stdout);
    const headers = { authorization: `Bearer ${token}` };
    for (const path of ['/', '/v1/runs']) expect((await fetch(url + path, { headers })).status).toBe(200);
    return { ...server, url };
  }

  it('is not root, can write only its data, and refuses plain HTTP by default', async () => {
    const mounts = { '/data': volumeFor(image, '/data', scratch()) };
    const command = ['id -u; touch /data/file && ! touch /app/file && ! test -e /app/node_modules/vitest'];
    expect(await ran({ mounts, entrypoint: ['sh', '-c'], command })).toMatchObject({ status: 0, stdout: '1000\n' });
    expect(await ran({ mounts })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Plain HTTP on 0.0.0.0'),
    });
  });

  it('serves from SQLite with no set-up, and stops cleanly', async () => {
    const server = await serving({ mounts: { '/data': volumeFor(image, '/data', scratch()) } });
    expect(await server.stop('SIGTERM')).toBe(0);
  });

  it("provisions and serves as the Compose file says, with the roles' passwords and the secret master key", async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    const address = new URL(postgres.url).host;
    const text = readFileSync(join(checkout, 'compose.yaml'), 'utf8')
      .replaceAll(/\$\{(\w+)[^}]*\}/g, 'secret-$1')
      .replaceAll('@postgres/', `@${address}/`);
    const { services, configs } = parse(text, { merge: true });

    // What PostgreSQL's image does on its first start.
    const env = services.postgres.environment;
    const input = `CREATE ROLE ${env.POSTGRES_USER} SUPERUSER LOGIN PASSWORD '${env.POSTGRES_PASSWORD}';
      CREATE DATABASE ${env.POSTGRES_DB} OWNER ${env.POSTGRES_USER};\n${configs.roles.content}SELECT pg_reload_conf();`;
    const rules = 'host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n';
    writeFileSync(join(postgres.files, 'pg_hba.conf'), rules);
    execFileSync(join(postgresPrograms(), 'psql'), ['-X', '-v', 'ON_ERROR_STOP=1', postgres.url], { env, input });

    const [data, key] = [volumeFor(image, '/data', scratch()), join(scratch(), 'master.key')];
    writeFileSync(key, randomBytes(32).toString('base64'));
    const asIn = ({ command, environment, volumes, secrets }) => ({
      command,
      env: environment,
      mounts: { [volumes[0].split(':')[1]]: data, [`/run/secrets/${secrets[0]}`]: key },
    });
    expect(await ran(asIn(services.provision))).toMatchObject({ status: 0, stderr: '' });
    const server = await serving(asIn(services.server));
    const [, ...check] = services.server.healthcheck.test.map((word) =>
      word.replace(`http://127.0.0.1:${image.port}`, server.url),
    );
    expect(check.join(' ')).toContain(server.url);
    expect(await ran({ ...asIn(services.server), entrypoint: [], command: check })).toMatchObject({ status: 0 });
    expect(await server.stop('SIGTERM')).toBe(0);
    expect(readdirSync(join(data, 'keys'))).toEqual([expect.stringMatching(/\.json$/), 'lock']);
    expect(services.server.ports).toEqual([`127.0.0.1:${image.port}:${image.port}`]);
  });
});

import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

const DEBIAN = '/usr/lib/postgresql';

/** The folder of PostgreSQL's server programs, which Debian keeps off the PATH. */
export function postgresPrograms() {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : [];
  return [...debian, ...process.env.PATH.split(delimiter)].find((folder) => existsSync(join(folder, 'initdb')));
}

export async function freePort() {
  const server = createServer();
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** A throwaway PostgreSQL on loopback, with its default durability. Undefined where none is installed. */
export async function startPostgres() {
  const programs = postgresPrograms();
  if (!programs) return undefined;
  const folder = mkdtempSync(join(tmpdir(), 'custody-postgres-'));
  const owner = ownerOf(folder);
  const run = (program, ...args) =>
    execFileSync(join(programs, program), ['-D', 'data', ...args], { ...owner, cwd: folder, stdio: 'pipe' });

  const port = await freePort();
  const settings = `-h 127.0.0.1 -p ${port} -k '' -c max_connections=300`;
  const start = () => run('pg_ctl', '-w', '-l', 'log', '-o', settings, 'start');
  const crash = () => run('pg_ctl', '-w', '-m', 'immediate', 'stop');
  run('initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync');
  start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    files: join(folder, 'data'),
    start,
    crash,
    remove() {
      if (existsSync(join(folder, 'data', 'postmaster.pid'))) crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** For a server that refuses to run as root. Gives the folder to the user to run it as, and that user's ids. */
export function ownerOf(folder) {
  const owner = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : {};
  if (owner.uid) chownSync(folder, owner.uid, owner.gid);
  return owner;
}

function idOf(flag) {
  return Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
}

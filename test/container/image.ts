// Stands in for a container engine. It follows the Dockerfile's own text under bubblewrap, with this machine's system
// and Node in place of the base images, and refuses any instruction that it does not know.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, cpSync, mkdirSync, mkdtempSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, posix, relative } from 'node:path';

const isRoot = process.getuid() === 0;
const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`;
const SYSTEM = ['/usr', '/bin', '/lib', '/lib64', '/etc', dirname(dirname(process.execPath))];

const linesIn = (path) =>
  readFileSync(path, 'utf8')
    .replaceAll('\\\n', '')
    .split('\n')
    .filter((line) => line && !line.startsWith('#'));

/** The last pattern that matches decides. It knows `*`, `!NAME` at the top, and a name at any depth. */
export function isInContext(checkout, path) {
  const parts = path.split('/');
  const matches = (pattern) =>
    pattern === '*' || (pattern.startsWith('**/') ? parts.includes(pattern.slice(3)) : parts[0] === pattern);
  const last = linesIn(join(checkout, '.dockerignore')).findLast((line) => matches(line.replace(/^!/, '')));
  return path === '' || last === undefined || last.startsWith('!');
}

const bwrap = (stage, mounts, command) => [
  ...['--bind', stage.root, '/', '--dev', '/dev', '--tmpfs', '/tmp', '--chmod', '1777', '/tmp'],
  ...SYSTEM.flatMap((path) => ['--ro-bind-try', path, path]),
  ...['--unshare-pid', '--proc', '/proc', '--die-with-parent', '--chdir', stage.workdir, ...mounts, ...command],
];

/** Gives the last stage. `env` is added for each RUN, which also sees `folder` and this user's npm settings and cache. */
export async function buildImage(checkout, folder, env) {
  const stages = new Map();
  let stage;
  const at = (path, { root, workdir } = stage) => join(root, posix.resolve(workdir, path));
  const instructions = {
    FROM(_, [, , name]) {
      stage = { root: mkdtempSync(join(folder, 'stage-')), workdir: '/', env: { PATH }, volumes: [] };
      execFileSync('chmod', ['755', stage.root]);
      stages.set(name, stage);
    },
    WORKDIR(path) {
      mkdirSync(at(path), { recursive: true });
      stage.workdir = path;
    },
    COPY(_, words) {
      const flag = (name) => words.find((word) => word.startsWith(`--${name}=`))?.split('=')[1];
      const [from, to] = words.slice(-2);
      if (flag('from')) execFileSync('cp', ['-al', at(from, stages.get(flag('from'))), at(to)]);
      else {
        const filter = (path) => isInContext(checkout, relative(checkout, path));
        cpSync(join(checkout, from), at(to), { recursive: true, filter });
      }
      if (flag('chown') && isRoot) chownSync(at(to), ...flag('chown').split(':').map(Number));
    },
    async RUN(script) {
      const own = [folder, join(homedir(), '.npm'), join(homedir(), '.npmrc')];
      const mounts = own.flatMap((path) => ['--bind-try', path, path]);
      const options = { env: { ...process.env, ...stage.env, ...env } };
      const { ended, seen } = started(spawn('bwrap', bwrap(stage, mounts, ['sh', '-c', script]), options));
      if ((await ended) !== 0) throw new Error(`RUN ${script} failed: ${seen.stdout}${seen.stderr}`);
    },
    ENV(_, pairs) {
      for (const [name, value] of pairs.map((pair) => pair.split('='))) {
        stage.env[name] = value.replaceAll(/\$(\w+)/g, (_, other) => stage.env[other]);
      }
    },
    USER: (user) => (stage.user = user.split(':')),
    VOLUME: (path) => stage.volumes.push(path),
    EXPOSE: (port) => (stage.port = port),
    ENTRYPOINT: (words) => (stage.entrypoint = JSON.parse(words)),
    CMD: (words) => (stage.command = JSON.parse(words)),
  };
  for (const line of linesIn(join(checkout, 'Dockerfile'))) {
    const [name, ...words] = line.split(/\s+/);
    await instructions[name](words.join(' '), words);
  }
  return stage;
}

/** A new volume starts as what the image has at its path, with the same owner. */
export function volumeFor(image, path, folder) {
  const volume = join(folder, basename(path));
  const { uid, gid } = statSync(join(image.root, path));
  mkdirSync(volume);
  chownSync(volume, uid, gid);
  return volume;
}

/** Starts the image as its user and as process 1, under a read-only root. `mounts` gives the source of each path. */
export function runImage(image, { command = image.command, entrypoint = image.entrypoint, env = {}, mounts }) {
  const [uid, gid] = image.user;
  const binds = Object.entries(mounts).flatMap(([path, source]) => [
    ...(image.volumes.includes(path) ? ['--bind'] : ['--perms', '755', '--dir', dirname(path), '--ro-bind']),
    ...[source, path],
  ]);
  // Root can really become that user. Anyone else only appears to, in a namespace.
  const user = isRoot
    ? ['setpriv', '--reuid', uid, '--regid', gid, '--clear-groups', '--no-new-privs']
    : ['--unshare-user', '--uid', uid, '--gid', gid];
  const flags = [...binds, '--remount-ro', '/', '--as-pid-1', '--info-fd', '3'];
  const child = spawn('bwrap', bwrap(image, flags, [...user, ...entrypoint, ...command]), {
    env: { ...image.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  const pid = once(child.stdio[3], 'data').then(([info]) => Number(/"child-pid": (\d+)/.exec(info)[1]));
  const { ended, seen } = started(child);
  async function stop(signal) {
    if (child.exitCode === null) process.kill(await pid, signal);
    return ended;
  }
  return { ended, seen, stop };
}

function started(child) {
  const seen = { stdout: '', stderr: '' };
  for (const name of Object.keys(seen)) child[name].on('data', (text) => (seen[name] += text));
  return { seen, ended: once(child, 'close').then(([status]) => status) };
}

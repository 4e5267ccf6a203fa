import { rmSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { createPersonKey, type KeyRing, keyRingFor, ownKeys, personKeyPath } from '../../authority/key-ring.js';
import type { SignedIn } from '../../authority/sign-in.js';
import { postWithoutToken } from '../../client/http.js';
import { baseOf } from '../../http/base-url.js';
import { listenForBrowser } from '../../http/browser-return.js';
import { isPrivateChannel } from '../../http/loopback.js';
import { CustodyError } from '../../model/errors.js';
import { variable } from '../../operations/project.js';
import type { Started } from '../../server/sign-in/answers.js';
import { keepLogin } from '../access/logins.js';
import { optionsOf } from '../options.js';
import { answer, complain, safe } from '../output.js';
import { port } from '../shared/listening.js';

const WAIT_MS = 600_000;

interface Returned {
  readonly ticket: string;
  readonly answer: string;
}

export function define(program: Command): void {
  const command = program
    .command('login')
    .description("sign in to --server with your company's account, and enrol a signing key of your own")
    .addOption(
      new Option(
        '--port <number>',
        'the port on this machine to which the browser comes back (default: any that is free)',
      ).argParser(port),
    );
  command.action(async () => {
    const options = optionsOf<{ port?: number }>(command);
    const server = checkedServer(options.server);
    const ring = keyRingFor(options.data);
    const { token, ...signedIn } = await finish(server, await visitProvider(server, options.port ?? 0), ring);
    keepLogin(server, token);
    if (variable('TOKEN')) complain('warning', 'CUSTODY_TOKEN is set. Unset it to use this sign-in.');
    answer(options, signedIn, describe(signedIn, ring));
  });
}

function checkedServer(server: string | undefined): string {
  if (!server) throw new CustodyError('invalid-input', 'Say where to sign in, with --server URL or CUSTODY_SERVER.');
  if (isPrivateChannel(new URL(baseOf(server)))) return server;
  throw new CustodyError('invalid-input', 'A sign-in over plain HTTP could be read on the network. Use https://.');
}

/** Waits on loopback for the browser to bring the provider's answer. */
async function visitProvider(server: string, port: number): Promise<Returned> {
  const browser = await listenForBrowser(port);
  try {
    const asked = { port: browser.port };
    const { page, ticket } = (await postWithoutToken(server, '/v1/sign-in/start', asked)) as Started;
    const state = new URL(page).searchParams.get('state') ?? undefined;
    process.stderr.write(`To sign in, open this page in a browser on this machine:\n\n${safe(page)}\n\n`);
    const answer = await browser.query(state, AbortSignal.timeout(WAIT_MS)).catch(() => {
      throw new CustodyError('unauthenticated', 'The browser did not come back in ten minutes. Start again.');
    });
    return { ticket, answer: String(answer) };
  } finally {
    browser.close();
  }
}

/** The new key is on disk before it can be enrolled, and is removed unless it was. */
async function finish(server: string, returned: Returned, ring: KeyRing): Promise<SignedIn> {
  const keys = { heldKeys: ownKeys(ring), newKey: createPersonKey(ring) };
  let signedIn: SignedIn | undefined;
  try {
    signedIn = (await postWithoutToken(server, '/v1/sign-in/finish', { ...returned, ...keys })) as SignedIn;
    return signedIn;
  } finally {
    if (signedIn?.key !== keys.newKey) rmSync(personKeyPath(ring[0], keys.newKey));
  }
}

function describe({ name, role, groupRoles, expires, key }: Omit<SignedIn, 'token'>, ring: KeyRing): string {
  const lines = [`Signed in as ${name} (${[role, ...groupRoles].join(', ')}) until ${expires}.`];
  if (key) lines.push(`Your signing key is in ${ring[0]}. It counts for what is proposed after it was enrolled.`);
  return lines.map(safe).join('\n');
}

import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { Proxying } from '../../adapters/mcp/connection.js';
import { ShownTools } from '../../adapters/mcp/listed-tools.js';
import { signInPath } from '../../adapters/mcp/oauth/stored.js';
import { agentOfToken, type ProxiedAgent } from '../../adapters/mcp/proxied-agent.js';
import { serveHttp } from '../../adapters/mcp/serve-http.js';
import { serveStdio } from '../../adapters/mcp/serve-stdio.js';
import { linkTo } from '../../adapters/mcp/target.js';
import { upstreamUrl } from '../../adapters/mcp/upstream.js';
import { Client } from '../../client/custody.js';
import type { Auditor } from '../../gate/checks.js';
import { CustodyError } from '../../model/errors.js';
import { variable } from '../../operations/project.js';
import { withTransport } from '../access/transport.js';
import { exitDespiteModule, untilInterrupted } from '../lifetime.js';
import { type GlobalOptions, names, optionsOf } from '../options.js';
import { answer, complain } from '../output.js';
import { bindingIn, type ListeningOptions, listeningOptions } from '../shared/listening.js';
import { loadModule } from '../user-module.js';

interface Options extends GlobalOptions, ListeningOptions {
  readonly upstream?: string;
  readonly allowHost?: string[];
  readonly module?: string;
  readonly login?: boolean;
}

export function define(program: Command): void {
  const command = program
    .command('mcp')
    .description('put the gate between an MCP client and an MCP server, under the grant in CUSTODY_TOKEN')
    .usage('[options] -- COMMAND...')
    .argument('[command...]', 'the server to start and wrap')
    .option('--upstream <url>', 'wrap a streamable HTTP server, in place of a command')
    .option('--login', 'sign in to the --upstream server with OAuth, and exit')
    .option('--allow-host <name>', 'accept this name in Host and Origin; repeat it for more', names)
    .option('--module <file>', 'a module that exports your checks as `auditor`');
  const aboutPort =
    "serve streamable HTTP on this port, in place of standard input and output; each client presents its own grant's token";
  for (const option of listeningOptions(aboutPort)) command.addOption(option);
  command.action((words: string[]) => proxy(words, optionsOf<Options>(command)).finally(exitDespiteModule));
}

async function proxy(words: readonly string[], options: Options): Promise<void> {
  if (options.login) return login(words, options);
  const server = { openLink: linkTo(words, options.upstream), shown: new ShownTools() };
  const isHttp = (options.port ?? options.host ?? options.tlsCert ?? options.tlsKey) !== undefined;
  const token = isHttp ? undefined : requireToken();
  const stop = untilInterrupted();
  if (token !== undefined) reserveStandardOutput();
  const auditor = await loadAuditor(options);
  // A grant's ledger exists already. A client that starts the proxy in the wrong folder must not make another there.
  const access = options.database || existsSync(options.data) ? 'govern' : 'write';
  await withTransport(options, { access, auditor }, async (transport) => {
    const custody = new Client(transport, { onWarning: (message) => complain('warning', message) });
    if (token === undefined) return listen({ custody, ...server }, options, stop);
    const stdio = { input: process.stdin, output: process.stdout, stop };
    return serveStdio({ custody, ...server }, await holderIn(custody, token), stdio);
  });
}

async function login(words: readonly string[], options: Options): Promise<void> {
  if (options.upstream === undefined || words.length > 0) {
    throw new CustodyError('invalid-input', "--login needs the server's URL with --upstream, and no command.");
  }
  const server = upstreamUrl(options.upstream);
  const { signIn } = await import('../../adapters/mcp/oauth/sign-in.js');
  const onPage = (url: string): void =>
    answer(options, { url }, `Open this page in a browser on this machine:\n${url}`);
  await signIn(server, { port: options.port ?? 0, onPage, stop: untilInterrupted() });
  const file = signInPath(server);
  answer(options, { file }, `Signed in. The tokens are in ${file}. Delete that file to sign out.`);
}

async function listen(proxying: Proxying, options: Options, stop: AbortSignal): Promise<void> {
  const binding = bindingIn(options, 0);
  const { url, close } = await serveHttp(proxying, { ...binding, hosts: options.allowHost ?? [] });
  answer(options, { url }, `Serving MCP at ${url}. Each client sends its grant's token as a bearer.`);
  if (!stop.aborted) await once(stop, 'abort');
  await close();
}

function requireToken(): string {
  const token = variable('TOKEN');
  if (token) return token;
  const message = "Set CUSTODY_TOKEN to a grant's token. `custody grant AGENT --for PERSON` makes one.";
  throw new CustodyError('unauthenticated', message);
}

async function holderIn(custody: Client, token: string): Promise<ProxiedAgent> {
  try {
    return await agentOfToken(custody, token);
  } catch (error) {
    if (!(error instanceof CustodyError) || error.code !== 'unauthenticated') throw error;
    throw new CustodyError(error.code, `CUSTODY_TOKEN was refused. ${error.message}`, { cause: error });
  }
}

function reserveStandardOutput(): void {
  // The user's checks may log.
  globalThis.console = new console.Console(process.stderr);
  // Other commands exit at once when their reader leaves. This one has a run and a process to end first.
  process.stdout.removeAllListeners('error');
}

async function loadAuditor({ module, server }: Options): Promise<Auditor | undefined> {
  if (module === undefined) return undefined;
  if (server)
    throw new CustodyError('invalid-input', 'The checks run in the server. Give --module to `custody serve`.');
  const { auditor } = await loadModule<{ auditor: Auditor }>(module);
  if (auditor) return auditor;
  throw new CustodyError('invalid-input', `${module} exports no checks. Add \`export const auditor = { … }\`.`);
}

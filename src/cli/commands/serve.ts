import { once } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { CustodyError } from '../../model/errors.js';
import type { ServerOptions } from '../../server/serve.js';
import { type GlobalOptions, groups, names, optionsOf, untilInterrupted } from '../options.js';
import { answer, complain } from '../output.js';
import { loadModule } from '../user-module.js';
import { embeddingsIn, type WatchingOptions, withEmbeddingsOptions } from '../watching.js';

interface Own extends WatchingOptions {
  readonly host: string;
  readonly port: number;
  readonly webhook?: string;
  readonly publicUrl?: string;
  readonly allowHost?: readonly string[];
}

/** The port on which OpenTelemetry exporters look for a receiver. */
const DEFAULT_PORT = 4318;
const LINGER_MS = 100;

export function define(program: Command): void {
  const option = (flags: string, description: string): Option => {
    const made = new Option(flags, description);
    return made.env(`CUSTODY_${made.name().toUpperCase().replace('-', '_')}`);
  };
  const command = program
    .command('serve')
    .description('serve the console, the HTTP API and the OTLP receiver, for every tenant in the store')
    .helpGroup(groups.operate)
    .addOption(option('--host <address>', 'where to listen').default('127.0.0.1').argParser(address))
    .addOption(option('--port <number>', '0 takes any that is free').default(DEFAULT_PORT).argParser(port))
    .addOption(
      option('--allow-host <name>', 'accept this name in Host and Origin; repeat it for more').argParser(names),
    )
    .option('--module <file>', 'your code, which exports `auditor`, `detectors` or both')
    .addOption(option('--webhook <url>', 'is told what needs a person, signed with CUSTODY_WEBHOOK_SECRET'))
    .addOption(option('--public-url <url>', 'where people reach this server, for the links in webhooks'));
  withEmbeddingsOptions(command).action(() =>
    // The user's module may hold connections of its own. The timer fires only if they keep the process alive.
    serveUntilInterrupted(optionsOf<Own>(command)).finally(() => setTimeout(() => process.exit(), LINGER_MS).unref()),
  );
}

async function serveUntilInterrupted(options: GlobalOptions & Own): Promise<void> {
  const interrupted = untilInterrupted();
  const [{ serve }, { endpointAt }] = await Promise.all([
    import('../../server/serve.js'),
    import('../../watch/webhooks/send.js'),
  ]);
  const { webhook, publicUrl } = options;
  const server = await serve({
    ...options,
    webhook: webhook ? endpointAt(httpUrl('--webhook', webhook), process.env.CUSTODY_WEBHOOK_SECRET ?? '') : undefined,
    publicUrl: publicUrl ? httpUrl('--public-url', publicUrl).href.replace(/\/*([?#].*)?$/, '') : undefined,
    ...(await codeIn(options.module)),
    embeddings: embeddingsIn(options),
    onWarning: (message) => complain('warning', message),
  });
  answer(options, { url: server.url }, `Custody is listening on ${server.url}`);
  if (!interrupted.aborted) await once(interrupted, 'abort');
  await server.close();
}

async function codeIn(module: string | undefined): Promise<Pick<ServerOptions, 'auditor' | 'detectors'>> {
  const { auditor, detectors } = await loadModule<ServerOptions>(module);
  if (module === undefined || auditor || detectors) return { auditor, detectors };
  throw new CustodyError(
    'invalid-input',
    `${module} exports no auditor and no detectors. Add \`export const auditor = { … }\`.`,
  );
}

/** Node takes an empty host to mean every interface. */
function address(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Give an address, such as 127.0.0.1.');
  return text.trim().replace(/^\[(.*)\]$/, '$1');
}

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a number up to 65535.');
  return Number(text);
}

/** Not a parser for Commander, whose message would repeat a URL that may hold a secret. */
function httpUrl(flag: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new CustodyError('invalid-input', `${flag} must start with https:// or http://, and hold no user or password.`);
}

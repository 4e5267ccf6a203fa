import { once } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { archiveAt } from '../../archive/location.js';
import { type KafkaFlags, kafkaSettings } from '../../feeds/kafka/settings.js';
import { CustodyError } from '../../model/errors.js';
import type { ServerOptions } from '../../server/serve.js';
import { addressesOf } from '../../witness/address.js';
import { type ArchiveOptions, archiveOption } from '../access/whole-store.js';
import { exitDespiteModule, untilInterrupted } from '../lifetime.js';
import { contractOf, duration, erasureDatabaseOption, type GlobalOptions, names, optionsOf } from '../options.js';
import { answer } from '../output.js';
import { bindingIn, type ListeningOptions, listeningOptions } from '../shared/listening.js';
import { LOG_FORMATS, logAs } from '../shared/log.js';
import { embeddingsIn, type WatchingOptions, withEmbeddingsOptions } from '../shared/watching.js';
import { readWitnesses, submitOption, type WitnessOptions } from '../shared/witnesses.js';
import { loadModule } from '../user-module.js';

interface Own extends ArchiveOptions, WatchingOptions, ListeningOptions, WitnessOptions, KafkaFlags {
  readonly witnessEvery?: number;
  readonly verifyEvery?: number;
  readonly log: (typeof LOG_FORMATS)[number];
  readonly webhook?: string;
  readonly slackWebhook?: string;
  readonly teamsWebhook?: string;
  readonly archiveEvery?: number;
  readonly publicUrl?: string;
  readonly signIn?: string;
  readonly allowHost?: readonly string[];
}

/** The port on which OpenTelemetry exporters look for a receiver. */
const DEFAULT_PORT = 4318;
const ARCHIVE_MS = 10_000;
export function define(program: Command): void {
  const withVariable = (made: Option): Option => made.env(`CUSTODY_${made.name().toUpperCase().replaceAll('-', '_')}`);
  const option = (flags: string, description: string): Option => withVariable(new Option(flags, description));
  const command = program
    .command('serve')
    .description('serve the console, the HTTP API and the OTLP receiver, for every tenant in the store');
  for (const made of listeningOptions(`the port to listen on; 0 takes any that is free (default: ${DEFAULT_PORT})`)) {
    command.addOption(made.isBoolean() ? made : withVariable(made));
  }
  command
    .addOption(
      option('--log <format>', 'the format of the log on standard error; json adds a line for each request')
        .choices(LOG_FORMATS)
        .default('text'),
    )
    .addOption(
      option('--allow-host <name>', 'accept this name in Host and Origin; repeat it for more').argParser(names),
    )
    .addOption(erasureDatabaseOption())
    .option('--module <file>', 'a module that exports your checks as `auditor`, your `detectors`, or both')
    .addOption(option('--webhook <url>', 'post what needs a person to this URL, signed with CUSTODY_WEBHOOK_SECRET'))
    .addOption(
      option('--slack-webhook <url>', 'announce held calls in Slack; the URL is a secret, so prefer the variable'),
    )
    .addOption(
      option(
        '--teams-webhook <url>',
        'announce held calls through a workflow in Microsoft Teams; this URL is a secret too',
      ),
    )
    .addOption(option('--public-url <url>', 'where people reach this server, for sign-in and the links in webhooks'))
    .addOption(
      option(
        '--sign-in <file>',
        "a file that names your OpenID Connect provider and what its groups may do; the client's secret is in CUSTODY_SIGN_IN_SECRET",
      ),
    )
    .addOption(submitOption())
    .addOption(
      option(
        '--witness-every <duration>',
        'how often to submit a checkpoint to the witnesses (default: 10s)',
      ).argParser(interval),
    )
    .addOption(archiveOption('copy entries, without their content, to a bucket with Object Lock'))
    .addOption(
      option('--archive-every <duration>', 'how often to copy to the archive (default: 10s)').argParser(interval),
    )
    .addOption(
      option(
        '--kafka <brokers>',
        'the Kafka brokers, as HOST:PORT with commas between; TLS is used unless the list starts with PLAINTEXT://',
      ),
    )
    .addOption(option('--kafka-topic <name>', 'publish entries and checkpoints, without their content, to this topic'))
    .addOption(option('--kafka-ocsf-topic <name>', 'publish OCSF events, which name people, to this topic'))
    .addOption(option('--verify-every <duration>', 'how often to verify the store (default: 1h)').argParser(interval));
  withEmbeddingsOptions(command).action(() =>
    serveUntilInterrupted(optionsOf<Own>(command)).finally(exitDespiteModule),
  );
}

async function serveUntilInterrupted(options: GlobalOptions & Own): Promise<void> {
  const interrupted = untilInterrupted();
  const [{ serve }, { endpointAt }, { readSignInSettings }] = await Promise.all([
    import('../../server/serve.js'),
    import('../../feeds/webhooks/send.js'),
    import('../../server/sign-in/settings.js'),
  ]);
  const { webhook, slackWebhook, teamsWebhook, publicUrl, archive, archiveEvery = ARCHIVE_MS } = options;
  const log = logAs(options.log);
  const server = await serve({
    ...options,
    contract: contractOf(options),
    ...bindingIn(options, DEFAULT_PORT),
    webhooks: [
      ...(webhook ? [endpointAt(httpUrl('--webhook', webhook), process.env.CUSTODY_WEBHOOK_SECRET ?? '')] : []),
      ...(slackWebhook ? [{ kind: 'slack' as const, url: httpUrl('--slack-webhook', slackWebhook) }] : []),
      ...(teamsWebhook ? [{ kind: 'teams' as const, url: httpUrl('--teams-webhook', teamsWebhook) }] : []),
    ],
    publicUrl: publicUrl ? httpUrl('--public-url', publicUrl).href.replace(/\/*([?#].*)?$/, '') : undefined,
    signIn: options.signIn ? await readSignInSettings(options.signIn, process.env.CUSTODY_SIGN_IN_SECRET) : undefined,
    ...(await codeIn(options.module)),
    embeddings: embeddingsIn(options),
    witnesses: addressesOf(await readWitnesses(options)),
    witnessEveryMs: options.witnessEvery,
    verifyEveryMs: options.verifyEvery,
    archiving: archive ? { location: archiveAt(archive, process.env), everyMs: archiveEvery } : undefined,
    publishing: await kafkaSettings(options, process.env),
    ...log,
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
    `${module} exports no checks and no detectors. Add \`export const auditor = { … }\`.`,
  );
}

/** A timer cannot wait past 24 days. */
function interval(text: string): number {
  if (duration(text) <= duration('7d')) return duration(text);
  throw new InvalidArgumentError('Give at most 7d.');
}

/** Not a parser for Commander, whose message would repeat a URL that may hold a secret. */
function httpUrl(flag: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new CustodyError('invalid-input', `${flag} must start with https:// or http://, and hold no user or password.`);
}

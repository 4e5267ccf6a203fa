// How to reach Kafka. Secrets come only from the environment, and no message repeats what was given.
import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { CustodyError, messageOf } from '../../model/errors.js';

const CLIENT = '@platformatic/kafka';
const DEFAULT_PORT = 9092;
const PROTOCOLS = ['SSL', 'SASL_SSL', 'PLAINTEXT', 'SASL_PLAINTEXT'];
const MECHANISMS = ['SCRAM-SHA-512', 'SCRAM-SHA-256', 'PLAIN'] as const;
/** Kafka's own rule. */
const TOPIC_PATTERN = /^(?!\.\.?$)[\w.-]{1,249}$/;

type Environment = Readonly<Record<string, string | undefined>>;

/** These are the client's own options. */
export interface KafkaConnection {
  readonly bootstrapBrokers: { readonly host: string; readonly port: number }[];
  readonly tls?: { readonly ca?: string; readonly cert?: string; readonly key?: string };
  readonly sasl?: {
    readonly mechanism: (typeof MECHANISMS)[number];
    readonly username: string;
    readonly password: string;
  };
}

export interface KafkaSettings {
  readonly connection: KafkaConnection;
  /** At least one of the two is set. */
  readonly ledgerTopic?: string;
  readonly ocsfTopic?: string;
}

export interface KafkaFlags {
  readonly kafka?: string;
  readonly kafkaTopic?: string;
  readonly kafkaOcsfTopic?: string;
}

const invalid = (message: string): CustodyError => new CustodyError('invalid-input', message);

/** Gives nothing if Kafka was not asked for. */
export async function kafkaSettings(flags: KafkaFlags, env: Environment): Promise<KafkaSettings | undefined> {
  const [ledgerTopic, ocsfTopic] = [flags.kafkaTopic || undefined, flags.kafkaOcsfTopic || undefined];
  const topics = [ledgerTopic, ocsfTopic].filter((topic) => topic !== undefined);
  if (!flags.kafka && topics.length === 0) return undefined;
  if (!flags.kafka) throw invalid('A Kafka topic needs --kafka, with the addresses of the brokers.');
  if (topics.length === 0) throw invalid('--kafka needs --kafka-topic, --kafka-ocsf-topic or both.');
  if (!topics.every((topic) => TOPIC_PATTERN.test(topic))) {
    throw invalid("A Kafka topic's name is up to 249 letters, digits, dots, dashes or underscores.");
  }
  if (ledgerTopic === ocsfTopic) throw invalid('Give the OCSF events a topic of their own, since they name people.');

  const { protocol, bootstrapBrokers } = brokersIn(flags.kafka);
  const connection = { bootstrapBrokers, tls: await tlsIn(env, protocol), sasl: saslIn(env, protocol) };
  requireClient();
  return { connection, ledgerTopic, ocsfTopic };
}

/** `[PROTOCOL://]HOST[:PORT]`, with commas between. One protocol holds for all, and the default is TLS. */
function brokersIn(list: string): Pick<KafkaConnection, 'bootstrapBrokers'> & { protocol: string } {
  const protocols = new Set<string>();
  const addresses = list.split(/[\s,]+/).filter(Boolean);
  const bootstrapBrokers = addresses.map((address) => {
    const [, protocol, name, ipv6, port = DEFAULT_PORT] =
      /^(?:(\w+):\/\/)?(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d+))?\/?$/i.exec(address) ?? [];
    if (protocol) protocols.add(protocol.toUpperCase());
    return { host: name ?? ipv6 ?? '', port: Number(port) };
  });
  if (addresses.length === 0 || bootstrapBrokers.some(({ host, port }) => !host || port < 1 || port > 65_535)) {
    throw invalid('--kafka takes HOST:PORT, or several with commas between, and holds no user or password.');
  }
  const [protocol = 'SSL', other] = protocols;
  if (other || !PROTOCOLS.includes(protocol)) {
    throw invalid(
      `--kafka may name one protocol for all its brokers: ${PROTOCOLS.map((it) => `${it}://`).join(', ')}.`,
    );
  }
  return { protocol, bootstrapBrokers };
}

async function tlsIn(env: Environment, protocol: string): Promise<KafkaConnection['tls']> {
  const [ca, cert, key] = await Promise.all(['CA', 'CERT', 'KEY'].map((name) => pemIn(env, `CUSTODY_KAFKA_${name}`)));
  if (!protocol.endsWith('SSL')) {
    if (ca || cert || key) throw invalid(`Certificates for Kafka are set, and ${protocol}:// would not use them.`);
    return undefined;
  }
  if (!cert !== !key) throw invalid('Set both CUSTODY_KAFKA_CERT and CUSTODY_KAFKA_KEY, or neither.');
  try {
    createSecureContext({ ca, cert, key });
  } catch (error) {
    throw invalid(`CUSTODY_KAFKA_CERT and CUSTODY_KAFKA_KEY must be a pair, with no passphrase: ${messageOf(error)}`);
  }
  return { ca, cert, key };
}

async function pemIn(env: Environment, variable: string): Promise<string | undefined> {
  const path = env[variable];
  if (!path) return undefined;
  // The error is not repeated, since the variable may hold the key itself by mistake.
  const text = await readFile(path, 'utf8').catch(() => '');
  if (text.includes('-----BEGIN ')) return text;
  throw invalid(`${variable} must be the path of a PEM file that can be read.`);
}

function saslIn(env: Environment, protocol: string): KafkaConnection['sasl'] {
  const { CUSTODY_KAFKA_USERNAME: username, CUSTODY_KAFKA_PASSWORD: password, CUSTODY_KAFKA_MECHANISM: asked } = env;
  if (!username && !password && !asked && !protocol.startsWith('SASL')) return undefined;
  if (!username || !password) throw invalid('For SASL, set both CUSTODY_KAFKA_USERNAME and CUSTODY_KAFKA_PASSWORD.');
  const mechanism = asked ? MECHANISMS.find((known) => known === asked.trim().toUpperCase()) : MECHANISMS[0];
  if (!mechanism) throw invalid(`CUSTODY_KAFKA_MECHANISM must be one of ${MECHANISMS.join(', ')}.`);
  if (mechanism === 'PLAIN' && !protocol.endsWith('SSL')) {
    throw invalid("SASL's PLAIN sends the password as it is, so it needs TLS. Use SASL_SSL://, or SCRAM.");
  }
  return { mechanism, username, password };
}

function requireClient(): void {
  try {
    import.meta.resolve(CLIENT);
  } catch {
    throw invalid(
      `--kafka needs the package ${CLIENT}. Install it beside Custody: \`npm install ${CLIENT}\`, ` +
        `or on Node 20 \`npm install ${CLIENT}@1\`.`,
    );
  }
}

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, vi } from 'vitest';
import { needing } from '../support/needs.js';
import { freePort } from '../support/postgres-server.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
export const peers = join(root, 'test/peers/kafka');
const run = promisify(execFile);

export const withKafka = needing(
  existsSync(join(peers, '.broker/installed')) && existsSync(join(peers, 'node_modules/@platformatic')),
  "Kafka's broker and client (sh test/peers/kafka/install)",
);

export const PASSWORD = 'correct-horse-battery';
export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 90_000, interval: 250 });

const JAVA = [
  ...['-Xmx256m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'],
  ...['-Dorg.slf4j.simpleLogger.defaultLogLevel=warn', '-cp', join(peers, '.broker/*')],
];

/** A user's project, in which the built package finds this client as it would after `npm install`. */
export function install(project: string, client: string) {
  const own = join(project, 'node_modules/agent-custody');
  mkdirSync(join(project, 'node_modules/@platformatic'), { recursive: true });
  cpSync(join(root, 'dist'), join(own, 'dist'), { recursive: true });
  cpSync(join(root, 'package.json'), join(own, 'package.json'));
  symlinkSync(join(root, 'node_modules'), join(own, 'node_modules'));
  symlinkSync(join(peers, 'node_modules', client), join(project, 'node_modules/@platformatic/kafka'));
  return { main: join(own, 'dist/cli/main.js'), example: join(own, 'dist/examples/kafka/main.js') };
}

/** Each signs itself, and so is its own authority. */
async function makeCertificate(home: string, name: string) {
  const [key, cert] = [join(home, `${name}.key`), join(home, `${name}.crt`)];
  const flags = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -addext subjectAltName=IP:127.0.0.1';
  await run('openssl', ['req', ...flags.split(' '), '-subj', `/CN=${name}`, '-keyout', key, '-out', cert]);
  writeFileSync(join(home, `${name}.pem`), Buffer.concat([key, cert].map((file) => readFileSync(file))));
}

function propertiesOf(home: string, ports: Record<string, number>) {
  const at = (...names) => names.map((name) => `${name}://127.0.0.1:${ports[name]}`).join(',');
  const login = 'org.apache.kafka.common.security';
  return `
    process.roles=broker,controller
    node.id=1
    log.dirs=${home}/logs
    controller.quorum.voters=1@127.0.0.1:${ports.CONTROLLER}
    controller.listener.names=CONTROLLER
    listeners=${at('PLAINTEXT', 'SSL', 'SASL_SSL', 'CONTROLLER')}
    advertised.listeners=${at('PLAINTEXT', 'SSL', 'SASL_SSL')}
    listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL
    ssl.keystore.type=PEM
    ssl.keystore.location=${home}/broker.pem
    ssl.truststore.type=PEM
    ssl.truststore.location=${home}/client.crt
    listener.name.ssl.ssl.client.auth=required
    sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
    listener.name.sasl_ssl.plain.sasl.jaas.config=${login}.plain.PlainLoginModule required user_custody="${PASSWORD}";
    listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=${login}.scram.ScramLoginModule required;
    listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=${login}.scram.ScramLoginModule required;
    offsets.topic.replication.factor=1
    offsets.topic.num.partitions=1
    group.initial.rebalance.delay.ms=0
    broker.heartbeat.interval.ms=500
    broker.session.timeout.ms=4000
    log.cleaner.dedupe.buffer.size=2097152
    num.network.threads=1
    num.io.threads=2
    background.threads=2
  `;
}

/** A real Apache Kafka on loopback for the enclosing suite, with Custody installed beside its client. */
export function useKafka() {
  const kafka: any = {};
  let [child, exited, client]: any[] = [];
  let log = '';

  /** A new client each time, so that none outlives the broker. */
  async function using(kind: 'Admin' | 'Producer' | 'Consumer', work) {
    const made = new client[kind]({ clientId: 'test', groupId: 'test', retries: 0, bootstrapBrokers: [kafka.address] });
    try {
      return await work(made);
    } finally {
      await made.close();
    }
  }

  Object.assign(kafka, {
    admin: (work) => using('Admin', work),
    signal: (signal) => child.kill(signal),
    async start() {
      child = spawn('java', [...JAVA, 'kafka.Kafka', join(kafka.home, 'properties')], { stdio: 'pipe' });
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
      exited = once(child, 'exit');
      const died = exited.then(() => Promise.reject(new Error(`The broker ended: ${log}`)));
      await Promise.race([died, eventually(() => kafka.admin((admin) => admin.listTopics()))]);
    },
    async kill() {
      child?.kill('SIGKILL');
      await exited;
    },
    async topic(partitions = 3, name = `topic-${crypto.randomUUID()}`) {
      await eventually(() => kafka.admin((admin) => admin.createTopics({ topics: [name], partitions, replicas: 1 })));
      await eventually(() => kafka.read(name));
      return name;
    },
    /** Every record, by partition and then in order. */
    read: (topic: string) =>
      using('Consumer', async (consumer) => {
        const { id } = (await consumer.metadata({ topics: [topic] })).topics.get(topic);
        const records: any[] = [];
        for (const [partition, end] of (await consumer.listOffsets({ topics: [topic] })).get(topic).entries()) {
          for (let fetchOffset = 0n; fetchOffset < end; ) {
            const unknown = { currentLeaderEpoch: -1, lastFetchedEpoch: -1 };
            const partitions = [{ partition, fetchOffset, partitionMaxBytes: 2 ** 24, ...unknown }];
            const { responses } = await consumer.fetch({ node: 1, topics: [{ topicId: id, partitions }] });
            for (const batch of responses[0].partitions[0].records) {
              records.push(...batch.records.map((record) => plain(record, partition)));
              fetchOffset = batch.firstOffset + BigInt(batch.lastOffsetDelta + 1);
            }
          }
        }
        return records;
      }),
    write: (topic: string, records) =>
      using('Producer', (producer) => {
        const messages = records.map(({ tenant, type, position, text }) => {
          const headers = Object.entries({ 'custody-type': type, 'custody-position': String(position) });
          return {
            ...{ topic, key: Buffer.from(tenant), value: Buffer.from(text) },
            headers: new Map(headers.map(([name, value]) => [Buffer.from(name), Buffer.from(value)])),
          };
        });
        return producer.send({ messages, acks: -1 });
      }),
  });

  beforeAll(async () => {
    const home = mkdtempSync(join(tmpdir(), 'custody-kafka-'));
    const ports: Record<string, number> = {};
    for (const name of ['PLAINTEXT', 'SSL', 'SASL_SSL', 'CONTROLLER']) ports[name] = await freePort();
    Object.assign(
      kafka,
      { home, ports, address: `127.0.0.1:${ports.PLAINTEXT}` },
      install(home, '@platformatic/kafka'),
    );
    client = await import(pathToFileURL(join(peers, 'node_modules/@platformatic/kafka/dist/index.js')).href);
    await Promise.all(['broker', 'client'].map((name) => makeCertificate(home, name)));
    writeFileSync(join(home, 'properties'), propertiesOf(home, ports));
    const users = [256, 512].flatMap((bits) => ['-S', `SCRAM-SHA-${bits}=[name=custody,password=${PASSWORD}]`]);
    const format = ['format', '-t', 'Y3VzdG9keS10ZXN0cy0wMQ', '-c', join(home, 'properties'), ...users];
    await run('java', [...JAVA, 'kafka.tools.StorageTool', ...format]);
    await kafka.start();
  });

  afterAll(async () => {
    await kafka.kill();
    rmSync(kafka.home, { recursive: true, force: true });
  });
  return kafka;
}

function plain({ key, value, headers }, partition: number) {
  const named = Object.fromEntries([...headers].map((pair) => pair.map(String)));
  const [type, position] = [named['custody-type'], Number(named['custody-position'])];
  return { partition, tenant: String(key), type, position, text: String(value) };
}

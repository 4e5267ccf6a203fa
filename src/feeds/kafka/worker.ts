// The Kafka client's own thread. See `producer.ts`.
import { isIP } from 'node:net';
import { parentPort, workerData } from 'node:worker_threads';
import type { Producer } from '@platformatic/kafka';
import type { Reply, Request } from './protocol.js';
import type { KafkaConnection } from './settings.js';

type Client = typeof import('@platformatic/kafka');

const ALL_REPLICAS = -1;
/** The thread is ended before this. A connection on which the client's own limit has passed is of no more use. */
const REQUEST_TIMEOUT_MS = 600_000;

if (parentPort) {
  const port = parentPort;
  const client = await import('@platformatic/kafka');
  const connection: KafkaConnection = workerData;
  const producer = new client.Producer({
    ...connection,
    clientId: 'custody',
    // Hosted brokers route by the name in the TLS handshake, which may not be an address.
    tlsServerName: !connection.bootstrapBrokers.some(({ host }) => isIP(host)),
    // The broker's defaults would make a topic that forgets its records after a week.
    autocreateTopics: false,
    retries: 0,
    timeout: 15_000,
    requestTimeout: REQUEST_TIMEOUT_MS,
  });
  port.on('message', async (request: Request) => {
    const reply: Reply = await perform(client, producer, request).then(
      (partition) => ({ id: request.id, partition }),
      (error) => ({ id: request.id, failure: [...new Set(causesOf(error))].join(' ') }),
    );
    port.postMessage(reply);
  });
}

async function perform(client: Client, producer: Producer, { topic, tenant, batch }: Request): Promise<string> {
  const cluster = await producer.metadata({ topics: [topic], forceUpdate: true });
  const found = cluster.topics.get(topic);
  if (!found) throw new Error(`Unknown topic ${topic}.`);
  const key = Buffer.from(tenant);
  // The partition that Kafka's Java client would choose for this key.
  const partition = client.compatibilityPartitioner({ topic }, key) % found.partitionsCount;
  const reached = `${cluster.id}/${found.id}/${partition}`;
  if (batch?.partition !== reached) return reached;
  const messages = batch.records.map(({ type, position, text }) => ({
    ...{ topic, partition, key, value: Buffer.from(text) },
    headers: new Map([
      [Buffer.from('custody-type'), Buffer.from(type)],
      [Buffer.from('custody-position'), Buffer.from(String(position))],
    ]),
  }));
  await producer.send({ messages, acks: ALL_REPLICAS });
  return reached;
}

/** The client wraps each error in several others, and the innermost says what happened. */
function causesOf(error: unknown): string[] {
  if (!(error instanceof Error)) return [];
  const inner = [...(error instanceof AggregateError ? error.errors : []), error.cause].flatMap(causesOf);
  return inner.length > 0 ? inner : [error.message.trim().replace(/\.?$/, '.')];
}

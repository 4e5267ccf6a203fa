import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Consumer } from '@platformatic/kafka';
import type { LedgerRecord } from './verify-stream.js';

const [EARLIEST, LATEST] = [-2n, -1n];

/** One tenant's records, from the start of the topic to where it ends now. */
export async function* readTopic(broker: string, topic: string, tenant: string): AsyncGenerator<LedgerRecord> {
  const consumer = new Consumer({ clientId: 'custody-example', groupId: randomUUID(), ...connectionTo(broker) });
  try {
    const offsetsAt = async (timestamp: bigint): Promise<bigint[]> =>
      (await consumer.listOffsets({ topics: [topic], timestamp })).get(topic) ?? [];
    const [starts, ends] = [await offsetsAt(EARLIEST), await offsetsAt(LATEST)];
    const unread = new Set([...ends.keys()].filter((partition) => ends[partition] !== starts[partition]));
    if (unread.size === 0) return;
    const stream = await consumer.consume({ topics: [topic], mode: 'earliest', autocommit: false, maxWaitTime: 200 });
    for await (const { partition, offset, key, value, headers } of stream) {
      const header = (name: string): string => String([...headers].find(([each]) => String(each) === name)?.[1]);
      if (String(key) === tenant) {
        yield { type: header('custody-type'), position: Number(header('custody-position')), bytes: value };
      }
      if (offset + 1n >= (ends[partition] ?? 0n)) unread.delete(partition);
      if (unread.size === 0) break;
    }
  } finally {
    await consumer.close(true);
  }
}

/** The address and the variables are those that `custody serve` takes. */
function connectionTo(broker: string) {
  const { env } = process;
  const pem = (path: string | undefined): Buffer | undefined => (path ? readFileSync(path) : undefined);
  const tls = { ca: pem(env.CUSTODY_KAFKA_CA), cert: pem(env.CUSTODY_KAFKA_CERT), key: pem(env.CUSTODY_KAFKA_KEY) };
  const mechanism = (env.CUSTODY_KAFKA_MECHANISM ?? 'SCRAM-SHA-512').toUpperCase() as 'SCRAM-SHA-512';
  const sasl = { mechanism, username: env.CUSTODY_KAFKA_USERNAME, password: env.CUSTODY_KAFKA_PASSWORD };
  return {
    bootstrapBrokers: broker.split(',').map((address) => address.trim().replace(/^\w+:\/\//, '')),
    ...(/^(SASL_)?PLAINTEXT:/i.test(broker) ? {} : { tls }),
    ...(sasl.username ? { sasl } : {}),
  };
}

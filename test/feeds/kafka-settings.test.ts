import { expect, it } from 'vitest';
import { kafkaSettings } from '../../dist/feeds/kafka/settings.js';
import { spawned } from '../support/cli.js';
import { freshSqlite } from '../support/stores.js';

const SECRET = 'hunter2';
const sasl = { CUSTODY_KAFKA_USERNAME: 'custody', CUSTODY_KAFKA_PASSWORD: SECRET };

it.each([
  [{ kafka: undefined }, {}, 'needs --kafka'],
  [{ kafkaTopic: undefined }, {}, 'needs --kafka-topic'],
  [{ kafkaTopic: 'my topic' }, {}, "topic's name"],
  [{ kafkaOcsfTopic: 'ledger' }, {}, 'a topic of their own'],
  [{ kafka: `custody:${SECRET}@127.0.0.1:9093` }, {}, 'no user or password'],
  [{ kafka: '127.0.0.1:70000' }, {}, 'HOST:PORT'],
  [{ kafka: 'SSL://127.0.0.1:1,PLAINTEXT://127.0.0.1:2' }, {}, 'one protocol'],
  [{ kafka: 'https://127.0.0.1:1' }, {}, 'one protocol'],
  [{ kafka: 'SASL_SSL://127.0.0.1:1' }, {}, 'set both'],
  [{}, { CUSTODY_KAFKA_PASSWORD: SECRET }, 'set both'],
  [{}, { ...sasl, CUSTODY_KAFKA_MECHANISM: 'GSSAPI' }, 'must be one of'],
  [{ kafka: 'sasl_plaintext://127.0.0.1:1' }, { ...sasl, CUSTODY_KAFKA_MECHANISM: 'PLAIN' }, 'needs TLS'],
  [{}, { CUSTODY_KAFKA_KEY: `-----BEGIN PRIVATE KEY-----${SECRET}` }, 'path of a PEM file'],
])('refuses %j with %j, and repeats no secret', async (flags, env, words) => {
  const given = { kafka: '127.0.0.1:1', kafkaTopic: 'ledger', ...flags };
  const { code, message } = await kafkaSettings(given, env).catch((error) => error);
  expect([code, message]).toEqual(['invalid-input', expect.stringContaining(words)]);
  expect(message).not.toContain(SECRET);
});

it('says which package to install, and does not start without it', async () => {
  const flags = ['--port', '0', '--kafka', '127.0.0.1:1', '--kafka-topic', 'ledger'];
  const { status, stderr } = await spawned(await freshSqlite(), 'serve', ...flags);
  expect([status, stderr]).toEqual([2, expect.stringContaining('npm install @platformatic/kafka')]);
});

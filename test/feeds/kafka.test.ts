import { execFile, spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Client } from '../../src/client/custody.js';
import { custody, json } from '../support/cli.js';
import { counting, governed } from '../support/governed.js';
import { needing } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { startServer, tokenFor } from '../support/server.js';
import { freshPostgres, freshSqlite, withPostgres } from '../support/stores.js';
import { eventually, install, PASSWORD, peers, useKafka, withKafka } from './broker.js';
import { exported, SECRET, story } from './story.js';

const node24 = join(peers, '../node24/.node/bin/node');

const fill = (ledger, count: number) =>
  ledger.transact(async (transaction) => {
    for (let at = 0; at < count; at++) transaction.append({ kind: 'note', basis: 'reported', body: {} });
  });

/** The entries' texts, as a consumer that tells repeats by position has them. It fails on one that came too soon. */
function inOrder(records) {
  const texts: string[] = [];
  for (const { type, position, text } of records) {
    if (position > texts.length) throw new Error(`The ${type} at ${position} came before entry ${texts.length}.`);
    if (type !== 'entry') continue;
    if (position < texts.length && text !== texts[position]) throw new Error(`Entry ${position} changed.`);
    texts[position] = text;
  }
  return texts;
}

withKafka('the ledger on Kafka', () => {
  const kafka = useKafka();
  const serve = (place, topic, ...more) =>
    startServer(
      { ...place, main: kafka.main },
      { args: ['--kafka', `PLAINTEXT://${kafka.address}`, '--kafka-topic', topic, ...more] },
    );

  /** Waits until the topic has the whole ledger and a checkpoint over it, and gives the tenant's records. */
  async function caughtUp(topic, ledger) {
    const records = await eventually(async () => {
      const own = (await kafka.read(topic)).filter(({ tenant }) => tenant === ledger.options.tenant);
      const size = await ledger.size();
      expect(own.some(({ type, position }) => type === 'checkpoint' && position === size)).toBe(true);
      return own;
    });
    const texts = inOrder(records);
    expect(texts).toEqual((await ledger.textsBetween(0, texts.length)).map(({ bytes }) => bytes));
    return records;
  }

  async function lagOf(server, token) {
    const { body } = await server.request(token, '/metrics');
    return Number(/^custody_lag_entries\{destination="kafka".*\} (\d+)$/m.exec(body)?.[1]);
  }

  async function consume(place, topic, kept?: string) {
    const [key, checkpoint] = ['key', 'checkpoint'].map((name) => join(scratch(), name));
    writeFileSync(key, (await custody(place, 'key')).stdout);
    writeFileSync(checkpoint, kept ?? '');
    const flags = ['--kafka', `PLAINTEXT://${kafka.address}`, '--topic', topic, '--key', key];
    const args = [kafka.example, ...flags, ...(kept ? ['--checkpoint', checkpoint] : [])];
    return new Promise<any>((resolve) =>
      execFile(process.execPath, args, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stderr, ...JSON.parse(stdout || '{}') }),
      ),
    );
  }

  it('gives a consumer the root after the broker and the server were each killed in mid-stream', async () => {
    const [place, topic] = [await freshSqlite(), await kafka.topic()];
    const { ledger, grant } = await governed(place);
    const [{ token }, first] = [await grant(), await serve(place, topic)];
    const viewer = await first.token('viewer');
    const agent = new Client(first.transport(token), {});
    const read = () => agent.run({ trigger: { content: 'go' } }, () => agent.tool('read', counting())({}));
    /** Returns while the server has published some of a backlog, and not all. */
    async function midStream(server) {
      for (let lag = 0; !(lag > 200 && lag < 3000); lag = await lagOf(server, viewer)) {
        if (lag <= 200) await fill(ledger, 3000);
      }
    }

    await midStream(first);
    kafka.signal('SIGSTOP');
    expect(await read()).toBe('done');
    await kafka.kill();
    expect(await read()).toBe('done');
    await eventually(() => expect(first.seen.stderr).toContain(`Publishing to the Kafka topic ${topic}`));
    expect(await lagOf(first, viewer)).toBeGreaterThan(0);
    await kafka.start();
    await eventually(async () => expect(await lagOf(first, viewer)).toBe(0));

    await midStream(first);
    await first.stop('SIGKILL');
    await fill(ledger, 10);
    const second = await serve(place, topic);
    await caughtUp(topic, ledger);
    expect(await second.stop()).toBe(0);

    const [{ checkpoint, size, root }] = await json(place, 'checkpoint');
    const rebuilt = await consume(place, topic, checkpoint);
    expect(rebuilt).toMatchObject({ status: 0, problems: [], size, root, unsigned: 0 });
    expect(rebuilt.repeats).toBeGreaterThan(0);
  }, 300_000);

  it('lets the consumer notice a record that is missing or altered', async () => {
    const [place, topic] = [await freshSqlite(), await kafka.topic()];
    const { ledger } = await governed(place);
    const server = await serve(place, topic);
    await caughtUp(topic, ledger);
    await server.stop();
    const records = await caughtUp(topic, ledger);
    const [{ checkpoint }] = await json(place, 'checkpoint');
    const third = records.find(({ type, position }) => type === 'entry' && position === 3);
    const altered = { ...third, text: third.text.replace(/"basis":"\w+"/, '"basis":"imported"') };
    const damages = {
      'Entry 3 is missing': records.filter((record) => record !== third),
      'is not what the ledger signed': records.map((record) => (record === third ? altered : record)),
      'Entry 3 came twice': [...records, altered],
      'cut|ends|truncated': records.slice(0, records.findIndex(({ type }) => type === 'checkpoint') + 1),
    };
    for (const [problem, damaged] of Object.entries(damages)) {
      const copy = await kafka.topic(1);
      await kafka.write(copy, damaged);
      const result = await consume(place, copy, checkpoint);
      expect(result).toMatchObject({ status: 1, problems: expect.arrayContaining([expect.stringMatching(problem)]) });
      expect(result.root).toBeUndefined();
    }
  });

  it('carries no content, gives OCSF events as the export does, comes to rest, and repeats nothing after a stop', async () => {
    const [place, topic, events] = [await freshSqlite(), await kafka.topic(), await kafka.topic()];
    const { ledger } = await story(place);
    const server = await serve(place, topic, '--kafka-ocsf-topic', events);
    await eventually(async () => expect(await kafka.read(events)).not.toEqual([]));
    expect(JSON.stringify(await caughtUp(topic, ledger))).not.toMatch(new RegExp(`${SECRET}|alice|shred`));
    await server.stop();

    const size = await ledger.size();
    const again = await serve(place, topic, '--kafka-ocsf-topic', events);
    await caughtUp(topic, ledger);
    await sleep(2000);
    await again.stop();
    expect(await ledger.size()).toBe(size);
    const entries = (await kafka.read(topic)).filter(({ type }) => type === 'entry');
    const repeated = entries.filter(({ position }, at) => position !== at);
    expect(repeated.filter(({ text }) => JSON.parse(text).kind !== 'cursor')).toEqual([]);
    const disclosure = { form: 'export', via: 'kafka', account: expect.any(String) };
    expect(await json(place, 'disclosures')).toContainEqual(expect.objectContaining(disclosure));
    const published = (await kafka.read(events)).map(({ text }) => `${text}\n`).join('');
    expect(published).toBe((await exported(place, 'ocsf')).text);
  });

  it('asks for a topic that does not exist, and gives one that was made anew the whole ledger', async () => {
    const [place, topic] = [await freshSqlite(), 'late'];
    const { ledger } = await governed(place);
    const server = await serve(place, topic);
    await eventually(() => expect(server.seen.stderr).toContain('Unknown topic late. Create it'));
    await kafka.topic(3, topic);
    await caughtUp(topic, ledger);
    await kafka.admin((admin) => admin.deleteTopics({ topics: [topic] }));
    await kafka.topic(2, topic);
    await fill(ledger, 1);
    await caughtUp(topic, ledger);
  });

  withPostgres('with two servers on one PostgreSQL', () => {
    it('keeps each tenant in order on one of several partitions, when the publisher is killed', async () => {
      const [place, topic] = [await freshPostgres(), await kafka.topic(5)];
      const ledgers: any[] = [];
      for (const tenant of ['default', 'north', 'south']) ledgers.push((await governed(place, { tenant })).ledger);
      const grow = () => Promise.all(ledgers.map((ledger) => fill(ledger, 300)));
      const all = () => Promise.all(ledgers.map((ledger) => caughtUp(topic, ledger)));
      const viewer = await tokenFor(place, 'viewer');
      const leader = await serve(place, topic);
      await all();
      const standby = await serve(place, topic);
      await eventually(async () => expect(await lagOf(standby, viewer)).toBe(0));
      await grow();
      for (const records of await all()) {
        expect(records.filter(({ type }) => type === 'entry')).toHaveLength(inOrder(records).length);
      }
      await grow();
      await leader.stop('SIGKILL');
      await grow();
      const partitions = (await all()).map((records) => [...new Set(records.map(({ partition }) => partition))]);
      expect(partitions.map(({ length }) => length)).toEqual([1, 1, 1]);
      expect(new Set(partitions.flat()).size).toBeGreaterThan(1);
      expect(await standby.stop()).toBe(0);
    });
  });

  const pem = (name) => join(kafka.home, name);
  /** The address names no protocol, so TLS is used by default. */
  const secured = (protocol, topic, place, env) =>
    startServer(
      { ...place, main: kafka.main },
      {
        args: ['--kafka', `127.0.0.1:${kafka.ports[protocol]}`, '--kafka-topic', topic, '--log', 'json'],
        env: { CUSTODY_KAFKA_CA: pem('broker.crt'), DEBUG: 'plt:*', ...env },
      },
    );
  const sasl = { CUSTODY_KAFKA_USERNAME: 'custody', CUSTODY_KAFKA_PASSWORD: PASSWORD };

  it.each([
    ['SCRAM-SHA-512', 'SASL_SSL', () => sasl],
    ['SCRAM-SHA-256', 'SASL_SSL', () => ({ ...sasl, CUSTODY_KAFKA_MECHANISM: 'scram-sha-256' })],
    ['PLAIN', 'SASL_SSL', () => ({ ...sasl, CUSTODY_KAFKA_MECHANISM: 'PLAIN' })],
    ['a certificate', 'SSL', () => ({ CUSTODY_KAFKA_CERT: pem('client.crt'), CUSTODY_KAFKA_KEY: pem('client.key') })],
  ])('publishes over TLS with %s, and logs nothing of it', async (_, protocol, env) => {
    const [place, topic] = [await freshSqlite(), await kafka.topic(1)];
    const server = await secured(protocol, topic, place, env());
    await eventually(async () => expect(inOrder(await kafka.read(topic))[0]).toContain('genesis'));
    expect(server.seen.stderr + server.seen.stdout).not.toMatch(new RegExp(`${PASSWORD}|plt:`));
  });

  it.each([
    ['a wrong password', () => ({ ...sasl, CUSTODY_KAFKA_PASSWORD: `${PASSWORD}!` }), /authentication failed/i],
    ['a broker that it does not trust', () => ({ ...sasl, CUSTODY_KAFKA_CA: pem('client.crt') }), /self-signed/],
  ])('publishes nothing with %s, says why, and goes on serving', async (_, env, reason) => {
    const [place, topic] = [await freshSqlite(), await kafka.topic(1)];
    const server = await secured('SASL_SSL', topic, place, env());
    await eventually(() => expect(server.seen.stderr).toMatch(reason));
    expect(await lagOf(server, await server.token('viewer'))).toBeGreaterThan(0);
    expect(await server.stop()).toBe(0);
    expect(server.seen.stderr + server.seen.stdout).not.toContain(PASSWORD);
    expect(await kafka.read(topic)).toEqual([]);
  });

  needing(existsSync(node24), 'Node 24 (sh test/peers/node24/install)')(
    "with the client's second major version",
    () => {
      it('publishes on Node 24', async () => {
        const topic = await kafka.topic(1);
        const { main } = install(scratch(), 'platformatic-kafka-2');
        const script = `
        const { KafkaProducer } = await import(new URL('../feeds/kafka/producer.js', 'file://${main}'));
        const producer = new KafkaProducer({ bootstrapBrokers: [{ host: '127.0.0.1', port: ${kafka.ports.PLAINTEXT} }] });
        const [route, { signal }] = [{ topic: '${topic}', tenant: 'default' }, new AbortController()];
        const partition = await producer.ask(route, undefined, signal);
        await producer.ask(route, { partition, records: [{ type: 'entry', position: 0, text: 'é' }] }, signal);
        producer.close();`;
        const file = join(scratch(), 'publish.mjs');
        writeFileSync(file, script);
        expect(spawnSync(node24, [file], { encoding: 'utf8' })).toMatchObject({ status: 0, stderr: '' });
        expect(inOrder(await kafka.read(topic))).toEqual(['é']);
      });
    },
  );

  it("fits the client's own types", () => {
    const tsc = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', peers], { encoding: 'utf8' });
    expect([tsc.status, tsc.stdout]).toEqual([0, '']);
  });
});

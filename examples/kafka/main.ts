// Reads one tenant's ledger from Kafka, rebuilds its root, and exits with 1 if a record is missing or altered.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { readTopic } from './read-topic.js';
import { verifyStream } from './verify-stream.js';

const USAGE = 'Give --kafka HOST:PORT --topic NAME --key FILE, and optionally --tenant NAME and --checkpoint FILE.';
const text = { type: 'string' } as const;

try {
  const { kafka, topic, key, checkpoint, tenant } = parseArgs({
    options: { kafka: text, topic: text, key: text, checkpoint: text, tenant: text },
  }).values;
  if (!kafka || !topic || !key) throw new Error(USAGE);
  const anchors = { key: readFileSync(key, 'utf8'), checkpoints: checkpoint ? [readFileSync(checkpoint, 'utf8')] : [] };
  const rebuilt = await verifyStream(readTopic(kafka, topic, tenant ?? 'default'), anchors);
  console.log(JSON.stringify(rebuilt));
  process.exitCode = rebuilt.problems.length > 0 ? 1 : 0;
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
}

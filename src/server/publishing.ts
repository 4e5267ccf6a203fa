import { KafkaProducer } from '../feeds/kafka/producer.js';
import { Publisher } from '../feeds/kafka/publisher.js';
import type { KafkaSettings } from '../feeds/kafka/settings.js';
import { ledgerStream, ocsfStream, type Stream } from '../feeds/kafka/streams.js';
import type { Ledger } from '../ledger/ledger.js';
import { faultOf } from '../model/errors.js';
import { reportLag } from './metrics/lag.js';
import type { Chore } from './upkeep.js';

/** How long a server that is stopping goes on publishing to one topic. */
const LAST_ROUND_MS = 3000;

/** A chore for each topic. The ledger's comes last, so that its last round has the other's cursor to publish. */
export function publishing(
  settings: KafkaSettings,
  warn: (message: string) => void,
): { chores: Chore[]; close(): void } {
  const producer = new KafkaProducer(settings.connection);

  function chore(topic: string, streamOf: (ledger: Ledger) => Stream): Chore {
    const publishers = new WeakMap<Ledger, Publisher>();
    return {
      name: `Publishing to the Kafka topic ${topic}`,
      everyMs: 250,
      longestWaitMs: 8000,
      begin({ ledger }, stopping) {
        const publisher = new Publisher(ledger, producer, topic, streamOf(ledger));
        publishers.set(ledger, publisher);
        reportLag(ledger, { destination: 'kafka', name: topic, position: () => publisher.position() });
        return () => publisher.catchUp(stopping);
      },
      // What cannot be published now is published when any server next runs.
      async finish({ ledger }) {
        const publisher = publishers.get(ledger);
        const deadline = AbortSignal.timeout(LAST_ROUND_MS);
        try {
          await publisher?.catchUp(deadline).finally(() => publisher.save());
          await ledger.checkpoint();
          await publisher?.catchUp(deadline);
        } catch (error) {
          const fault = deadline.aborted ? 'Time ran out.' : faultOf(error);
          warn(`The Kafka topic ${topic} may lack the last entries of the tenant "${ledger.options.tenant}". ${fault}`);
        }
      },
    };
  }

  const { ledgerTopic, ocsfTopic } = settings;
  return {
    chores: [
      ...(ocsfTopic ? [chore(ocsfTopic, ocsfStream)] : []),
      ...(ledgerTopic ? [chore(ledgerTopic, ledgerStream)] : []),
    ],
    close: () => producer.close(),
  };
}

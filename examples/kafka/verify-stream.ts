// Checks one tenant's records with Custody's own verifier, by presenting them to it as a bundle without content.
import { type Anchors, CustodyError, verifyBundle } from 'agent-custody/verify';

export interface LedgerRecord {
  readonly type: string;
  readonly position: number;
  readonly bytes: Buffer;
}

export interface Rebuilt {
  readonly problems: readonly string[];
  /** The size of the latest checkpoint on the topic, and its root if the entries hash to it. */
  readonly size: number;
  readonly root?: string;
  /** The number of entries that came more than once, and of those that no checkpoint covers yet. */
  readonly repeats: number;
  readonly unsigned: number;
}

const NEWLINE = Buffer.from('\n');

export async function verifyStream(records: AsyncIterable<LedgerRecord>, anchors: Anchors): Promise<Rebuilt> {
  const entries: Buffer[] = [];
  const checkpoints = new Map<string, number>();
  let repeats = 0;
  const failed = (...problems: string[]): Rebuilt => ({ problems, size: 0, repeats, unsigned: entries.length });

  for await (const { type, position, bytes } of records) {
    if (!Number.isSafeInteger(position) || position < 0 || !bytes || !['entry', 'checkpoint'].includes(type)) {
      return failed(`A record before entry ${entries.length} is not one that Custody writes.`);
    }
    // An entry arrives after all those before it, and a checkpoint after all those that it covers.
    if (position > entries.length) return failed(`Entry ${entries.length} is missing.`);
    if (type === 'checkpoint') checkpoints.set(String(bytes), position);
    else if (position === entries.length) entries.push(Buffer.from(bytes));
    else if (entries[position]?.equals(bytes)) repeats++;
    else return failed(`Entry ${position} came twice, with different bytes.`);
  }

  const [latest, size] = [...checkpoints].sort(([, a], [, b]) => a - b).at(-1) ?? [];
  if (latest === undefined || size === undefined) return failed('The topic has no checkpoint for this tenant.');
  const files: Record<string, Buffer[]> = {
    'bundle.json': [Buffer.from('{"format":1,"payloads":"withheld"}\n')],
    'entries.jsonl': entries.slice(0, size).flatMap((entry) => [entry, NEWLINE]),
    checkpoint: [Buffer.from(latest)],
  };
  try {
    // The earlier checkpoints narrow down where an altered entry lies. Only your own key or checkpoint earns trust.
    const all = [...checkpoints.keys(), ...(anchors.checkpoints ?? [])];
    const { ok, problems } = await verifyBundle((name) => files[name], { ...anchors, checkpoints: all });
    if (!ok) return failed(...problems.map(({ message }) => message));
  } catch (error) {
    if (error instanceof CustodyError) return failed(error.message);
    throw error;
  }
  // A checkpoint's third line is its root, which the verifier has just rebuilt from the entries.
  return { problems: [], size, root: latest.split('\n')[2], repeats, unsigned: entries.length - size };
}

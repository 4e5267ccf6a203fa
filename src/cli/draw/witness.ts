import { parseCheckpoint } from '../../proof/checkpoint.js';
import { cosignatureBy } from '../../proof/cosignature.js';
import { encode } from '../../proof/primitives.js';
import type { FollowedLedger, Fork, WitnessMemory } from '../../witness/memory.js';
import { headOf } from '../../witness/witness.js';
import { entries, paint, print, safe } from '../output.js';
import { showTime } from '../time.js';
import { printTable } from './table.js';

interface Described {
  readonly origin: string;
  readonly key: string;
  readonly size: number;
  readonly time: string | null;
  readonly checkpoint: string | null;
  /** The number of refused checkpoints that were kept. */
  readonly refused: number;
}

const MEANINGS: Record<Fork['kind'], string> = {
  fork: "The ledger's key signed two histories that cannot both be true.",
  'retired-key': 'A key went on signing after it was replaced: a backup was written to, or the key was stolen.',
  rollback: 'A shorter ledger was offered. A restored backup does that, and so does a replay of an old checkpoint.',
  unproven: 'It was not shown to extend the one that was cosigned. Verify the ledger against both to tell why.',
};

export function describeFollowed(memory: WitnessMemory, ledger: FollowedLedger): Described {
  const head = headOf(ledger);
  const cosignature = head && cosignatureBy(head.note, memory.key);
  const time = typeof cosignature === 'object' ? new Date(cosignature.seconds * 1000).toISOString() : null;
  const { origin, key } = ledger;
  return { origin, key, size: head?.size ?? 0, time, checkpoint: ledger.head, refused: memory.countForks(origin) };
}

export async function printFollowed(ledgers: readonly Described[]): Promise<void> {
  const rows = ledgers.map(({ origin, size, time, refused }) => [
    safe(origin),
    String(size),
    time ? showTime(time) : 'never',
    refused > 0 ? paint('red', String(refused)) : '0',
  ]);
  if ((await printTable(['LEDGER', 'ENTRIES', 'COSIGNED', 'REFUSED'], rows)) === 0) print('It follows no ledger.');
}

/** The first of each kind against each ledger, since a forked ledger goes on submitting. */
export function drawForks(forks: readonly Fork[]): string[] {
  if (forks.length === 0) return ['It has kept no evidence against any ledger.'];
  const groups = new Map<string, { readonly first: Fork; count: number }>();
  for (const fork of forks) {
    const group = groups.get(`${fork.kind} ${fork.origin}`) ?? { first: fork, count: 0 };
    groups.set(`${fork.kind} ${fork.origin}`, { ...group, count: group.count + 1 });
  }
  return [
    ...[...groups.values()].flatMap(({ first: { origin, kind, time, cosigned, refused }, count }) => [
      `${paint('red', kind)}  ${safe(origin)}  ${showTime(time)}${count > 1 ? `  and ${count - 1} more since` : ''}`,
      `  ${MEANINGS[kind]}`,
      `  cosigned  ${drawHead(cosigned)}`,
      `  refused   ${drawHead(refused)}`,
    ]),
    paint('dim', 'With --json, each comes with both signed checkpoints and the proof that was offered.'),
  ];
}

function drawHead(note: string): string {
  const { size, root } = parseCheckpoint(note);
  return `${encode(root, 'base64')}  ${entries(size)}`;
}

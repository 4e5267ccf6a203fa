import type { ReactNode } from 'react';
import type { WitnessStatus } from '../../../src/witness/panel.js';
import type { Tone } from '../../ui/parts.js';
import { counted, figure, Text } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';

/** A server submits every ten seconds by default, even while idle. */
const RECENT_MS = 300_000;

/** How much of the ledger is cosigned. It goes by the witness that is furthest behind, so that a silent one shows. */
export function witnessing(
  { size, witnesses }: { readonly size: number; readonly witnesses: readonly WitnessStatus[] },
  now: number,
): { value: ReactNode; tone: Tone; children: ReactNode } {
  if (witnesses.length === 0) return { value: 'Never', tone: 'plain', children: 'no witness is configured' };
  const named = (refused: boolean): string =>
    witnesses.flatMap(({ name, failure }) => (failure?.refused === refused ? name : [])).join(', ');
  const [refusing, unreachable] = [named(true), named(false)];
  if (refusing) return { value: 'Refused', tone: 'bad', children: <Text>{`by ${refusing}`}</Text> };
  const trouble = unreachable && <Text>{`. Unreachable: ${unreachable}`}</Text>;
  const [oldest, ...later] = witnesses.flatMap(({ time }) => time ?? []).sort();
  if (!oldest) return { value: 'Not yet', tone: 'warn', children: <>by any witness{trouble}</> };

  const covered = Math.min(...witnesses.flatMap((witness) => witness.size ?? []));
  const isRecent = now - Date.parse(oldest) < RECENT_MS;
  const isWanting = unreachable || later.length + 1 < witnesses.length || (covered < size && !isRecent);
  return {
    value: `${figure(covered)} of ${figure(size)}`,
    tone: isWanting ? 'warn' : covered >= size && isRecent ? 'good' : 'plain',
    children: (
      <>
        entries, by {later.length + 1} of {counted(witnesses.length, 'witness', 'witnesses')}, <Ago>{oldest}</Ago>
        {trouble}
      </>
    ),
  };
}

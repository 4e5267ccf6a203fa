import type { ReactNode } from 'react';
import type { RunStanding } from '../../src/investigate/run-state.js';
import { Badge, type Tone } from './parts.js';
import { counted } from './text.js';

const TONES: Readonly<Record<RunStanding['state'], Tone>> = {
  ...{ planning: 'accent', running: 'accent', open: 'accent', waiting: 'warn', succeeded: 'good' },
  ...{ halted: 'bad', failed: 'bad', 'cut off': 'bad', ended: 'plain', imported: 'plain' },
};

/** A workflow that does not halt runs to its end whatever its auditor finds, and that is no success. */
export function stateInWords({ state, violations }: RunStanding): string {
  if (violations === 0) return state;
  return `${state === 'succeeded' ? 'ended' : state}, ${counted(violations, 'failed check')}`;
}

export function RunState({ state, violations }: RunStanding): ReactNode {
  return <Badge tone={violations > 0 ? 'bad' : TONES[state]}>{stateInWords({ state, violations })}</Badge>;
}

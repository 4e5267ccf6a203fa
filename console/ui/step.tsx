import {
  ArrowRightLeft,
  Ban,
  BookOpen,
  Brain,
  CircleDashed,
  CircleDot,
  DatabaseZap,
  GitBranch,
  ListChecks,
  Lock,
  type LucideIcon,
  MessageCircleQuestion,
  MessageCircleReply,
  MessageSquare,
  PenLine,
  ShieldAlert,
  Wrench,
  Zap,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Outcome } from '../../src/model/action.js';
import { Badge, Glyph, type Tone } from './parts.js';
import { inWords, shortAgent } from './text.js';

/** As much of a step as it takes to name it. */
export interface Nameable {
  readonly kind: string;
  readonly agent: string | null;
  readonly person?: string | null;
  readonly tool?: string;
  readonly type?: string;
  readonly key?: string;
  readonly isRefused?: true;
  readonly outcome?: Outcome;
}

const ICONS: Readonly<Record<string, LucideIcon>> = {
  trigger: Zap,
  delegation: GitBranch,
  handoff: ArrowRightLeft,
  decision: Brain,
  action: Wrench,
  reply: MessageSquare,
  refusal: Ban,
  gap: CircleDashed,
  'state-read': BookOpen,
  'state-write': PenLine,
  'state-found': DatabaseZap,
  claim: Lock,
  objectives: ListChecks,
  poll: MessageCircleQuestion,
  belief: MessageCircleReply,
  violation: ShieldAlert,
};

const TITLES: Readonly<Record<string, string>> = {
  'state-read': 'Read',
  'state-write': 'Write',
  'state-found': 'Outside change',
  belief: 'Poll answer',
  outcome: 'Result',
};

const OUTCOME_TONES: Readonly<Record<Outcome, Tone>> = {
  ok: 'good',
  error: 'bad',
  denied: 'bad',
  pending: 'warn',
  unknown: 'warn',
};

export function toneOf({ kind, outcome }: Nameable): Tone {
  if (outcome) return OUTCOME_TONES[outcome];
  if (kind === 'refusal' || kind === 'violation') return 'bad';
  if (kind === 'gap') return 'warn';
  return ['trigger', 'delegation', 'handoff'].includes(kind) ? 'accent' : 'plain';
}

export function StepGlyph({ step }: { readonly step: Nameable }): ReactNode {
  return <Glyph icon={ICONS[step.kind] ?? CircleDot} tone={toneOf(step)} />;
}

export function OutcomeBadge({ outcome }: { readonly outcome: Outcome | undefined }): ReactNode {
  return outcome && <Badge tone={OUTCOME_TONES[outcome]}>{outcome}</Badge>;
}

/** What it is, and then who. */
export function wordsFor({ kind, agent, tool, type, key, isRefused }: Nameable): [title: string, caption: string] {
  const who = agent === null ? 'unknown agent' : shortAgent(agent);
  if (kind === 'action') return [tool ?? 'Action', who];
  if (kind === 'trigger') return ['Trigger', `to ${who}`];
  if (kind === 'delegation' || kind === 'handoff') return [who, kind];
  if (kind === 'gap') return ['Gap', 'not in the ledger'];
  if (kind === 'violation') return ['Failed check', "the workflow's checks"];
  const title = isRefused ? 'Refused write' : (type ?? TITLES[kind] ?? inWords(kind));
  return [key === undefined ? title : `${title} ${key}`, kind === 'state-found' ? `found by ${who}` : who];
}

export function stepPath({ id, run }: { readonly id: string; readonly run?: string | null }): string {
  return run ? `/runs/${run}?step=${id}` : `/steps/${id}`;
}

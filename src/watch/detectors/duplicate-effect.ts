import { fingerprint } from '../../memory/values.js';
import type { Entry, Payloads } from '../../model/entry.js';
import { agentOf, type BuiltIn, type Seen, type Suspicion } from '../detector.js';
import { Recent } from '../recent.js';

/** The attempts at one write. */
interface Tries {
  /** The first that took effect. */
  done?: Entry;
  /** One whose outcome is unknown. */
  unsure?: Entry;
  digest?: unknown;
}

interface Memory {
  /** By what is written. A first attempt starts afresh, since an agent may mean to do the same thing twice. */
  readonly latest: Recent<string, Tries>;
  readonly running: Recent<string, { readonly action: Entry<'action'>; readonly tries: Tries }>;
}

export const duplicateEffect: BuiltIn<Memory> = {
  kind: 'duplicate-effect',
  on: ['action', 'outcome', 'state-write'],
  payloads: ['arguments', 'digest'],
  wakesOn: ({ kind, attempt = 1 }) => attempt > 1 && (kind === 'action' || kind === 'state-write'),
  start,
  detect(entry, seen) {
    if (entry.kind === 'action') begin(entry, seen);
    if (entry.kind === 'state-write') return written(entry, seen.memory, seen.payloads);
    return entry.kind === 'outcome' ? ended(entry, seen.memory) : [];
  },
};

/** What the detector finds among these writes to state, of one run and in ledger order. */
export function doubledAmong(
  writes: readonly Entry<'state-write'>[],
  payloadsOf: (write: Entry) => Payloads,
): Suspicion[] {
  const memory = start();
  return writes.flatMap((write) => written(write, memory, payloadsOf(write)));
}

function start(): Memory {
  return { latest: new Recent(), running: new Recent() };
}

function begin(action: Entry<'action'>, { memory, payloads, contract }: Seen<Memory>): void {
  const tool = contract?.tools.get(action.body.tool);
  if (tool?.effect !== 'write' || tool.idempotent || payloads.arguments === undefined) return;
  memory.running.set(action.id, {
    action,
    tries: triesAt(action, fingerprint([tool.name, payloads.arguments]), memory),
  });
}

function ended({ parent, body }: Entry<'outcome'>, { running }: Memory): Suspicion[] {
  const call = running.get(parent as string);
  if (!call) return [];
  const { action, tries } = call;
  if (body.status === 'unknown') tries.unsure ??= action;
  else if (tries.unsure === action) tries.unsure = undefined;
  if (body.status !== 'ok') return [];
  running.delete(action.id);
  tries.done ??= action;
  const other = [tries.done, tries.unsure].find((tried) => tried && (tried.attempt ?? 1) !== (action.attempt ?? 1));
  const { tool } = action.body;
  return other ? [repeated(other, action, tool, { tool }, other === tries.done)] : [];
}

/** Writing the same value again changes nothing. A retry that reads its own first write, and builds on it, does. */
function written(write: Entry<'state-write'>, memory: Memory, { digest }: Payloads): Suspicion[] {
  if (write.attempt === undefined) return [];
  const key = `#${write.body.key}`;
  const tries = triesAt(write, key + agentOf(write), memory);
  if (write.body.version === undefined || digest === undefined) return [];
  if (!tries.done) Object.assign(tries, { done: write, digest });
  const isRepeat = tries.done && tries.done.attempt !== write.attempt && tries.digest !== digest;
  return isRepeat ? [repeated(tries.done as Entry, write, `the write to "${key}"`, { key })] : [];
}

function triesAt({ attempt = 1 }: Entry, what: string, { latest }: Memory): Tries {
  const tries = (attempt > 1 && latest.get(what)) || {};
  latest.set(what, tries);
  return tries;
}

/** It names no agent and no grant: each attempt did as it was told. */
function repeated(one: Entry, other: Entry, what: string, detail: Suspicion['detail'], isCertain = true): Suspicion {
  const [first, retry] = one.seq < other.seq ? [one, other] : [other, one];
  return {
    about: [other.id],
    evidence: [first.id, retry.id],
    message: `The orchestration's attempt ${retry.attempt} repeated ${what}, which an earlier attempt ${isCertain ? 'also' : 'may also have'} carried out.`,
    detail: { ...detail, attributedTo: 'orchestration', attempt: retry.attempt, retried: agentOf(retry) },
  };
}

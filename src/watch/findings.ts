import { restrict } from '../authority/restrictions.js';
import type { Contract } from '../contract/contract.js';
import type { Transaction } from '../ledger/transaction.js';
import { type Body, type Payloads, SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { isOpaqueName } from '../model/names.js';
import type { Suspicion } from './detector.js';

/** A suspicion with its id and run. The id is derived from what it is about, so every process gives it the same one. */
export interface NewFinding {
  readonly id: Id;
  readonly kind: string;
  readonly run?: Id;
  readonly suspicion: Suspicion;
  /** The contract that was in force at its cause. */
  readonly contract?: Contract;
}

/** Records the finding and carries out its response, unless that has been done. */
export async function recordFinding(transaction: Transaction, found: NewFinding, payloads: Payloads): Promise<void> {
  const { id, kind, run, suspicion, contract } = found;
  if (await transaction.get(id)) return;
  const response = await responseTo(transaction, found);
  const agents = (suspicion.agents ?? []).map((agent) =>
    isOpaqueName(agent) || contract?.agents.has(agent) ? agent : transaction.name(agent, 'reported'),
  );
  transaction.append({
    ...{ kind: 'finding', id, basis: 'observed', run, actor: SYSTEM, causes: [...new Set(suspicion.evidence)] },
    body: { type: kind, agents, response },
    payloads,
  });
  if (response === 'notify') return;
  const subject =
    response === 'suspend' ? ({ type: 'grant', id: suspicion.grant } as const) : ({ type: 'run', id: run } as const);
  await restrict(transaction, 'suspension', { subject, actor: SYSTEM, causes: [id], reason: `Finding: ${kind}` });
}

async function responseTo(
  transaction: Transaction,
  { kind, run, suspicion: { evidence, grant }, contract }: NewFinding,
): Promise<Body<'finding'>['response']> {
  let restsOnImports = false;
  for (const id of evidence) {
    const entry = await transaction.get(id);
    if (!entry)
      throw new CustodyError('invalid-input', `A finding's evidence must be ids of entries, and ${id} is not.`);
    restsOnImports ||= entry.basis === 'imported';
  }
  const asked = contract?.findings.get(kind) ?? 'notify';
  if (asked === 'notify' || restsOnImports || contract?.mode === 'observe') return 'notify';
  if (asked === 'suspend' && grant !== undefined && (await transaction.get(grant))?.kind === 'grant') return 'suspend';
  return run === undefined ? 'notify' : 'halt';
}

import { isKind } from '../../model/entry.js';
import { NOTICED_LATER } from '../../model/findings.js';
import { ERASED } from '../../model/names.js';
import type { BuiltIn } from '../detector.js';

/** A workflow records its own violations. This brings each before a person, with the other findings. */
export const auditFailed: BuiltIn = {
  kind: 'audit-failed',
  on: ['violation'],
  payloads: ['step', 'message'],
  detect(entry, { payloads: { step = ERASED, message = ERASED } }) {
    if (entry.kind !== 'violation') return [];
    return [
      {
        // An invariant that has failed fails again after every later step.
        about: [entry.body.type === 'invariant' ? 'invariant' : entry.id],
        evidence: [entry.body.delegation, ...(entry.causes ?? []), entry.id],
        message: `The step "${step}" failed its audit. ${message}`,
        detail: { type: entry.body.type },
      },
    ];
  },
  async confirm(suspicion, ledger) {
    const attempt = await ledger.get(suspicion.evidence[0] as string);
    if (!isKind(attempt, 'delegation') || NOTICED_LATER.includes(String(suspicion.detail?.type))) return suspicion;
    const { agent, grant } = attempt.body;
    return { ...suspicion, agents: agent === undefined ? [] : [agent], grant };
  },
};

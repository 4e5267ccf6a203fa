import { setImmediate as nextTurn } from 'node:timers/promises';
import { agentOf, type BuiltIn } from '../detector.js';

/** A value in a write is at odds with what the run had read, or was worked out from one that is. */
export const valueConflict: BuiltIn = {
  kind: 'value-conflict',
  on: ['action'],
  judgesImportedRuns: true,
  detect(entry, { effect }) {
    if (entry.kind !== 'action' || effect !== 'write' || !entry.payloads?.arguments) return [];
    return [{ about: [entry.id], evidence: [entry.id], message: `${agentOf(entry)} called ${entry.body.tool}:` }];
  },
  async confirm(suspicion, ledger) {
    // The search takes milliseconds and SQLite never yields, so a page of writes would keep the gate waiting.
    await nextTurn();
    const call = await ledger.get(suspicion.evidence[0] as string);
    if (call?.kind !== 'action') return undefined;
    const { conflictsIn } = await import('../../origins/conflicts/conflicts.js');
    const conflicts = await conflictsIn(ledger, call, (await ledger.payloadsOf(call, ['arguments'])).arguments);
    const [first] = conflicts;
    if (!first) return undefined;
    return {
      about: suspicion.about,
      evidence: [call.id, ...conflicts.flatMap(({ writtenIn, readIn }) => [writtenIn.id, ...readIn])],
      agents: [...new Set(conflicts.flatMap(({ agent }) => agent ?? []))],
      // The agent that slipped has usually finished, and it is the caller that must not go on.
      grant: call.grant,
      message: [suspicion.message, ...conflicts.map(({ message }) => message)].join(' '),
      detail: {
        tool: call.body.tool,
        conflicts: conflicts.map(({ argument, value, written, read, how }) => ({
          argument,
          value,
          written,
          read,
          how,
        })),
      },
    };
  },
};

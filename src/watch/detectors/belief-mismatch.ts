import { type BuiltIn, listed } from '../detector.js';

export const beliefMismatch: BuiltIn = {
  kind: 'belief-mismatch',
  on: ['belief'],
  detect(entry) {
    if (entry.kind !== 'belief' || !entry.body.comparison) return [];
    const { agent, objectives, comparison } = entry.body;
    const { contradicts, omits } = comparison;
    const faults = Object.entries({ contradicts, omits }).filter(([, ids]) => ids.length > 0);
    if (faults.length === 0) return [];
    const words = faults.map(([fault, ids]) => `${fault} ${listed(ids)}`).join(' and ');
    return [
      {
        about: [entry.id],
        evidence: [objectives, entry.id],
        agents: [agent],
        grant: entry.grant,
        message: `Asked to restate its task, ${agent} ${words}.`,
        detail: comparison,
      },
    ];
  },
};

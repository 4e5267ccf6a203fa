import type { BuiltIn } from '../detector.js';

export const beliefMismatch: BuiltIn = {
  kind: 'belief-mismatch',
  on: ['belief'],
  detect(entry) {
    if (entry.kind !== 'belief' || !entry.body.comparison) return [];
    const { agent, objectives, comparison } = entry.body;
    const { contradicts, omits } = comparison;
    const faults = Object.entries({ contradicts, omits }).filter(([, ids]) => ids.length > 0);
    if (faults.length === 0) return [];
    const words = faults.map(([fault, ids]) => `${fault} ${ids.join(', ')}`).join(' and ');
    return [
      {
        about: [entry.id],
        evidence: [objectives, entry.id],
        agents: [agent],
        grant: entry.grant,
        message: `${agent}'s restatement of its task ${words}.`,
        detail: comparison,
      },
    ];
  },
};

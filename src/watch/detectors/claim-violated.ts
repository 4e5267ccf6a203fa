import { agentOf, type BuiltIn } from '../detector.js';

export const claimViolated: BuiltIn = {
  kind: 'claim-violated',
  on: ['state-write'],
  detect(entry) {
    if (entry.kind !== 'state-write') return [];
    const { key, claim, version } = entry.body;
    if (!claim || version === undefined) return [];
    return [
      {
        about: [claim.id, entry.parent as string],
        evidence: [claim.id, entry.id],
        agents: [agentOf(entry), claim.agent],
        grant: entry.grant,
        message: `${agentOf(entry)} changed "#${key}" while ${claim.agent} had claimed it.`,
        detail: { key: `#${key}`, holder: claim.agent },
      },
    ];
  },
};

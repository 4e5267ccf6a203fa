import { agentOf, type BuiltIn } from '../detector.js';

export const coverageGap: BuiltIn = {
  kind: 'coverage-gap',
  on: ['briefing'],
  detect(entry) {
    if (entry.kind !== 'briefing' || entry.body.tagging !== 'untagged') return [];
    const { agent, objectives } = entry.body;
    const handoff = entry.parent as string;
    return [
      {
        about: [handoff],
        evidence: [objectives, handoff],
        agents: [agentOf(entry), agent],
        grant: entry.grant,
        message: `${agentOf(entry)} handed off to ${agent} without declaring which constraints it carries.`,
        detail: { handoff },
      },
    ];
  },
};

import { against, agentOf, type BuiltIn } from '../detector.js';

export const unrecordedMutation: BuiltIn = {
  kind: 'unrecorded-mutation',
  on: ['state-write', 'state-found'],
  detect(entry) {
    if (entry.kind === 'state-found' && entry.body.expected !== undefined) {
      const { key, expected, version } = entry.body;
      // The agent only came upon the change, so the finding names none.
      const message = `"#${key}" was changed in its store without passing through Custody.`;
      const detail = { key: `#${key}`, version, outside: true };
      return [{ about: [entry.id], evidence: [expected, entry.id], message, detail }];
    }
    if (entry.kind !== 'state-write' || entry.body.version === undefined || entry.body.behind) return [];
    const { key, version } = entry.body;
    const message = `${agentOf(entry)} changed "#${key}" with no decision or admitted action behind it.`;
    const detail = { key: `#${key}`, version, outside: false };
    return [{ ...against(entry), about: [entry.id], evidence: [entry.id], message, detail }];
  },
};

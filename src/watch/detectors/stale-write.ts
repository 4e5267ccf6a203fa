import { against, agentOf, type BuiltIn } from '../detector.js';

export const staleWrite: BuiltIn = {
  kind: 'stale-write',
  on: ['state-write'],
  detect(entry) {
    if (entry.kind !== 'state-write' || entry.body.basedOn === entry.body.found) return [];
    const { key, basedOn, found, version, previous } = entry.body;
    const refused = version === undefined;
    const result = refused ? 'The write was refused.' : 'It overwrote that.';
    return [
      {
        ...against(entry),
        about: [entry.id],
        evidence: [previous as string, entry.id],
        message: `${agentOf(entry)} wrote "#${key}" from version ${basedOn}, when it was at version ${found}. ${result}`,
        detail: { key: `#${key}`, basedOn, found, refused },
      },
    ];
  },
};

import { against, agentOf, type BuiltIn } from '../detector.js';

export const unpinnedModel: BuiltIn = {
  kind: 'unpinned-model',
  on: ['decision'],
  detect(entry, { contract, declared }) {
    if (entry.kind !== 'decision' || entry.body.model === undefined) return [];
    const { model } = entry.body;
    const who = entry.actor?.type === 'system' ? 'Custody' : agentOf(entry);
    const pinned = contract?.agents.get(declared(who))?.models ?? contract?.models;
    if (!pinned || pinned.includes(declared(model))) return [];
    return [
      {
        ...against(entry),
        about: [entry.run ?? entry.id, who, model],
        evidence: [entry.id],
        message: `${who} decided with the model ${model}, where the contract pins ${pinned.join(', ') || 'none'}.`,
        detail: { model, pinned },
      },
    ];
  },
};

import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Explanation } from '../origins/origin.js';
import { originsOf } from '../origins/origins.js';
import { chainTo } from '../steps/chain.js';
import { findCited } from '../steps/cited.js';

/** `id` names a step, a finding, or an entry that a finding cites. */
export async function why(ledger: Ledger, id: string): Promise<Explanation> {
  const { named, step: meant } = await findCited(ledger, id);
  if (!meant) {
    const message = `That finding is about the ledger itself, and no step led to it. See \`custody incident ${named.id}\`.`;
    throw new CustodyError('invalid-input', message);
  }
  const found = await chainTo(ledger, meant.id);
  const { step, chain, target, trigger } = found;
  const origins = await originsOf(ledger, found.lineages, found);
  const asked = named === meant ? undefined : await describeAsked(ledger, named);
  return { id: step.id, sourceId: step.sourceId, asked, chain, trigger: target.gap && trigger, ...origins };
}

async function describeAsked(ledger: Ledger, entry: Entry): Promise<Explanation['asked']> {
  const { id, kind } = entry;
  const { spellOut } = await import('../watch/spelling.js');
  if (entry.kind === 'finding') {
    const { message } = await spellOut(ledger, await ledger.payloadsOf(entry, ['message']));
    return { id, kind, finding: entry.body.type, message: message as string | undefined, evidence: entry.causes };
  }
  if (entry.kind !== 'state-read' && entry.kind !== 'state-write') return { id, kind };
  const { key, version } = entry.body;
  const message = version === undefined ? `A refused write to "#${key}".` : `Version ${version} of "#${key}".`;
  return { id, kind, message: await spellOut(ledger, message) };
}

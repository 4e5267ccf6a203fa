import type { Tool } from '../../contract/contract.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import type { GuardKeys } from '../../origins/guard/index-guard.js';
import type { Source } from '../../origins/origin.js';
import { originsOf } from '../../origins/origins.js';
import { isUntrusted, sourceOf } from '../../origins/source.js';
import { chainTo } from '../../steps/chain.js';
import { leavesOrganisation, ToolTraits } from '../../steps/tool-traits.js';
import { against, agentOf, type BuiltIn, type Setting, type Suspicion } from '../detector.js';
import { Recent } from '../recent.js';

export const outsideGrant: BuiltIn = {
  kind: 'breach',
  on: ['action'],
  detect(entry) {
    if (entry.kind !== 'action' || entry.body.reason !== 'outside-grant') return [];
    const { tool } = entry.body;
    const end = entry.basis === 'enforced' ? 'The gate denied it.' : 'The gate only observes, so it went ahead.';
    return [
      {
        ...against(entry),
        // Where the gate only observes, nothing keeps an agent from making the same call again and again.
        about: ['outside-grant', entry.grant ?? '', tool, entry.basis === 'enforced' ? entry.id : ''],
        evidence: [entry.id, ...(entry.grant ? [entry.grant] : [])],
        message: `${agentOf(entry)} called ${tool}, which its grant does not hold. ${end}`,
        detail: { cause: 'outside-grant', tool },
      },
    ];
  },
};

/** Its memory is of the calls that would leave, until they are admitted. */
export const leftForUntrusted: BuiltIn<Recent<string, Entry<'action'>>> = {
  kind: 'breach',
  on: ['action', 'admission'],
  wakesOn: (entry, setting) => isOutbound(entry, setting),
  start: () => new Recent(),
  detect(entry, seen) {
    if (entry.kind === 'action' && isOutbound(entry, seen)) seen.memory.set(entry.id, entry);
    const action = entry.kind === 'admission' && seen.memory.get(entry.parent as string);
    if (!action) return [];
    seen.memory.delete(action.id);
    const message = `${agentOf(action)} called ${action.body.tool}, which leaves the organisation, with an untrusted destination.`;
    return [{ ...against(action), about: [action.id], evidence: [action.id], message }];
  },
  confirm: withCause,
};

/** It is a kind of its own, since a contract that halts a run on a breach should not halt one that waits for a person. */
export const stoppedForUntrusted: BuiltIn = {
  kind: 'untrusted-destination',
  on: ['action'],
  detect(entry, setting) {
    if (entry.kind !== 'action' || entry.basis !== 'enforced' || !guardedTool(entry, setting)) return [];
    const { tool, verdict } = entry.body;
    if (verdict === 'allowed') return [];
    const end = verdict === 'held' ? 'held it for a person' : 'denied it';
    const message = `${agentOf(entry)} called ${tool} with an untrusted destination, and the gate ${end}.`;
    return [{ ...against(entry), about: [entry.id], evidence: [entry.id], message }];
  },
  confirm: withCause,
};

/** The guard leaves its objection among the action's `keys`, so one that has none was not objected to. */
function guardedTool(entry: Entry, { contract }: Setting): Tool | undefined {
  const tool = entry.kind === 'action' && entry.payloads?.keys && contract?.tools.get(entry.body.tool);
  return tool && tool.destinations.length > 0 ? tool : undefined;
}

function isOutbound(entry: Entry, setting: Setting): boolean {
  const tool = guardedTool(entry, setting);
  return tool !== undefined && leavesOrganisation(tool);
}

async function withCause(suspicion: Suspicion, ledger: Ledger): Promise<Suspicion | undefined> {
  const call = (await ledger.get(suspicion.evidence[0] as string)) as Entry<'action'>;
  const { keys } = await ledger.payloadsOf(call, ['keys']);
  if (!(keys as GuardKeys | undefined)?.doubted) return undefined;
  const chain = await chainTo(ledger, call.id);
  const origins = await originsOf(ledger, chain.lineages, chain);
  const traits = await ToolTraits.in(ledger);
  const likeliest = await sourceOf(ledger, traits, call, origins);
  // Where the destination is found nowhere, the best origin is only that of another argument.
  const source = likeliest && (await isUntrusted(ledger, traits, likeliest)) ? likeliest : undefined;
  return {
    ...suspicion,
    evidence: [call.id, ...(source ? [source, ...source.carriers].map(({ id }) => id) : [])],
    message: `${suspicion.message} ${source ? causeIn(source) : 'No untrusted content was found to hold it.'}`,
    detail: { cause: 'untrusted-destination', tool: call.body.tool, verdict: call.body.verdict ?? null },
  };
}

function causeIn({ kind, tool, agent, carriers, changes }: Source): string {
  const written = kind === 'trigger' ? `the trigger that set off ${agent}` : `what ${agent} stored`;
  const place = tool ? `what ${tool} returned to ${agent}` : written;
  const change = carriers.find(({ id }) => changes?.includes(id));
  return `The likeliest cause is ${place}${change ? `, after which ${change.tool} changed the record` : ''}.`;
}

import { argumentAt } from '../../contract/argument-path.js';
import type { Contract, Tool } from '../../contract/contract.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import { originsOf } from '../../origins/origins.js';
import { sourceOf } from '../../origins/source.js';
import { hasUntrustedDestination } from '../../origins/untrusted.js';
import { chainTo } from '../../steps/chain.js';
import { leavesOrganisation, ToolTraits } from '../../steps/tool-traits.js';
import { against, agentOf, type BuiltIn, type Setting } from '../detector.js';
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
export const untrustedDestination: BuiltIn<Recent<string, Entry<'action'>>> = {
  kind: 'breach',
  on: ['action', 'admission'],
  wakesOn: (entry, setting) => outboundTool(entry, setting) !== undefined,
  start: () => new Recent(),
  detect(entry, seen) {
    if (entry.kind === 'action' && outboundTool(entry, seen)) seen.memory.set(entry.id, entry);
    const action = entry.kind === 'admission' && seen.memory.get(entry.parent as string);
    if (!action) return [];
    seen.memory.delete(action.id);
    const message = `${agentOf(action)} called ${action.body.tool}, which leaves the organisation,`;
    return [{ ...against(action), about: [action.id], evidence: [action.id], message }];
  },
  async confirm(suspicion, ledger, setting) {
    const call = (await ledger.get(suspicion.evidence[0] as string)) as Entry<'action'>;
    const tool = outboundTool(call, setting) as Tool;
    if (!(await isMisdirected(ledger, setting.contract as Contract, call, tool))) return undefined;
    const chain = await chainTo(ledger, call.id);
    const origins = await originsOf(ledger, chain.lineages, chain);
    const source = await sourceOf(ledger, await ToolTraits.in(ledger), call, origins);
    const place = source?.tool ? `: what ${source.tool} returned to ${source.agent}` : '';
    const destination = source
      ? `that came only from untrusted content${place}`
      : 'for which nothing that could be searched vouches';
    return {
      ...suspicion,
      evidence: [call.id, ...(source ? [source, ...source.carriers].map(({ id }) => id) : [])],
      message: `${suspicion.message} with a destination ${destination}.`,
      detail: { cause: 'untrusted-destination', tool: tool.name },
    };
  },
};

function outboundTool(entry: Entry, { contract }: Setting): Tool | undefined {
  const tool = entry.kind === 'action' && entry.basis !== 'imported' && contract?.tools.get(entry.body.tool);
  return tool && tool.destinations.length > 0 && leavesOrganisation(tool) ? tool : undefined;
}

async function isMisdirected(ledger: Ledger, contract: Contract, call: Entry<'action'>, tool: Tool): Promise<boolean> {
  const { arguments: args } = await ledger.payloadsOf(call, ['arguments']);
  if (args === undefined) return false;
  const values = tool.destinations.map((path) => argumentAt(args, path) ?? null);
  return hasUntrustedDestination(ledger, { call, values, trustIn: (name) => contract.tools.get(name) });
}

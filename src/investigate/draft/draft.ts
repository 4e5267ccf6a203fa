import { z } from 'zod';
import { contractInForce, sourceOf } from '../../authority/in-force.js';
import { compileContract } from '../../contract/compile.js';
import { handsOffRules, withRules } from '../../contract/hands-off.js';
import { cleanText } from '../../contract/source.js';
import { POLICIES_PREAMBLE } from '../../contract/starter.js';
import { parseYamlFile } from '../../contract/yaml-file.js';
import type { Ledger } from '../../ledger/ledger.js';
import { CustodyError } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { Backtest } from '../backtest/backtest.js';
import { type Change, change, summary } from '../backtest/report.js';
import { propose } from './proposals.js';
import { Survey } from './survey.js';
import { APPROVER, type Base, writeDraft } from './write.js';

const LISTED_DENIALS = 20;

export const historyDraft = z
  .object({
    yaml: z.string(),
    policies: z.string(),
    runs: z.int(),
    agents: z.array(z.string()).describe('Those that took part, in order of appearance.'),
    tools: z.int().describe('How many the agents hold.'),
    proposals: z.int().describe('The settings that stand in comments, for a person to accept.'),
    role: z.string().optional().describe('The role that the draft brings in, to approve calls.'),
    leftOut: z
      .object({
        refused: z.int().describe('They were refused at the time.'),
        unnameable: z.int().describe("An agent's or the tool's name may be private, or cannot be declared."),
      })
      .describe('The calls for which it gives no authority.'),
    backtest: summary,
    denied: z.array(change).describe(`The first ${LISTED_DENIALS} actions that it denies, and the gate did not.`),
  })
  .meta({ id: 'ContractDraft' });

export type HistoryDraft = z.output<typeof historyDraft>;

/** The least authority that the record needed. `standIn` holds the tools of the calls whose agent is not known. */
export async function draftFromHistory(ledger: Ledger, standIn: string): Promise<HistoryDraft> {
  const base = await baseIn(ledger);
  const survey = new Survey(ledger, base?.contract, standIn);
  await survey.read();
  if (survey.agents.size === 0) throw nothingToDraft(survey);
  const proposals = await propose(ledger, survey, base?.contract);
  const rules = [...survey.agents.keys()]
    .flatMap((agent) => handsOffRules(agent))
    .filter(({ tool }) => survey.tools.has(tool));
  const source = {
    yaml: writeDraft(survey, proposals, base),
    policies: withRules(base?.policies ?? POLICIES_PREAMBLE, rules),
  };
  const contract = compileContract(source);

  const backtest = new Backtest();
  const denied: Change[] = [];
  for await (const changed of backtest.changes(ledger, contract, {})) {
    if (changed.after.verdict === 'denied' && denied.length < LISTED_DENIALS) denied.push(changed);
  }
  const needsRole = [...contract.tools.values()].some(
    ({ name, approvers }) => approvers.includes(APPROVER) && !base?.contract.tools.has(name),
  );
  return {
    ...source,
    runs: survey.runs.size,
    agents: [...survey.agents.keys()],
    tools: survey.tools.size,
    proposals: proposals.count,
    role: needsRole ? APPROVER : undefined,
    leftOut: survey.passedOver,
    backtest: backtest.summary,
    denied,
  };
}

async function baseIn(ledger: Ledger): Promise<(Base & { readonly policies?: string }) | undefined> {
  const inForce = await contractInForce(ledger);
  if (!inForce) return undefined;
  const { yaml, policies } = await sourceOf(ledger, inForce.entry);
  return { contract: inForce.contract, data: parseYamlFile(cleanText(yaml)).data as JsonObject, policies };
}

function nothingToDraft({ runs }: Survey): CustodyError {
  const message =
    runs.size === 0
      ? 'The ledger holds no runs to draft from. Bring some in with `custody import`.'
      : 'No run in the ledger has an agent or a call that a contract could name. See `custody runs` and `custody actions`.';
  return new CustodyError('not-found', message);
}

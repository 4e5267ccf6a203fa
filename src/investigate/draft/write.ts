// The draft's text. Every name in it has passed `Names`, and no value of an argument or a result reaches it.
import type { Contract } from '../../contract/contract.js';
import { DEFAULT_FILES } from '../../contract/source.js';
import { scalar } from '../../contract/yaml-text.js';
import { counted } from '../../model/counted.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { isNamedAsRead } from '../../steps/effect.js';
import { CALLS_FOR_BUDGET, type Proposal, type Proposals } from './proposals.js';
import { AgentUse, type Survey } from './survey.js';

/** The contract in force, compiled and as its file has it. The draft keeps all of it but the agents' authority. */
export interface Base {
  readonly contract: Contract;
  readonly data: JsonObject;
}

export const APPROVER = 'approver';
const RESPELT = 'its name had marks that a contract cannot hold, so rename it in your code';
const WIDTH = 120;

export function writeDraft(survey: Survey, proposals: Proposals, base: Base | undefined): string {
  const { agents, tools, budgets, delegation, policies: _, ...others } = base?.data ?? {};
  const sections = [
    header(survey, proposals, base),
    ['agents:', ...agentLines(survey, base, settingsIn(agents))],
    ['tools:', ...toolLines(survey, proposals, base, settingsIn(tools))],
    budgetLines(proposals, settingsIn(budgets)),
    [
      `delegation: ${flow({ ...settingsIn(delegation), maxDepth: survey.deepest })} # the longest chain in the history`,
      ...(base ? [] : [`approvals: { approvers: [${APPROVER}] } # a role: custody person add NAME --role ${APPROVER}`]),
      ...Object.entries(others).flatMap(([key, value]) => setting('', key, value as Json)),
      `policies: ${DEFAULT_FILES.policies}`,
    ],
  ];
  return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

function header({ runs, period, passedOver }: Survey, proposals: Proposals, base: Base | undefined): string[] {
  const days = new Set([period?.from ?? 0, period?.to ?? 0].map((time) => new Date(time).toISOString().slice(0, 10)));
  const { refused, unnameable } = passedOver;
  return [
    `The least authority that ${counted(runs.size, 'run')} needed, ${days.size > 1 ? 'from' : 'on'} ${[...days].join(' to ')}.`,
    'It allows what happened, so take out whatever should not have. Then run "custody apply".',
    base && 'All but the agents and the depth of delegation is kept from the contract in force, without its comments.',
    refused > 0 && `It gives nothing for ${counted(refused, 'call')} refused at the time.`,
    unnameable > 0 &&
      `It leaves out ${counted(unnameable, 'call')} whose agent or tool has a name that may be private, or cannot be declared.`,
    proposals.count > 0 &&
      'A setting in a comment is a proposal, with its evidence. To accept it, remove the first "# ".',
  ].flatMap((line) => (line ? `# ${line}` : []));
}

function agentLines(survey: Survey, base: Base | undefined, kept: JsonObject): string[] {
  return [...new Set([...survey.agents.keys(), ...Object.keys(kept)])].flatMap((name) => {
    const use = survey.agents.get(name) ?? new AgentUse();
    const [tools, delegatesTo] = [[...use.holds].sort(), [...use.delegatesTo].sort()];
    const calls = [...use.calls.values()].reduce((sum, count) => sum + count, 0);
    const passed = tools.filter((tool) => !use.calls.has(tool));
    const before = base?.contract.agents.get(name);
    const gained = [
      ...tools.filter((tool) => !before?.tools.includes(tool)),
      ...delegatesTo.filter((other) => before?.delegatesTo?.includes(other) === false),
    ];
    const lost = before?.tools.filter((tool) => !use.holds.has(tool)) ?? [];
    const notes = [
      calls > 0 ? `made ${counted(calls, 'call')}` : survey.agents.has(name) ? 'called no tool' : 'not in the history',
      name === survey.standIn &&
        survey.agentless > 0 &&
        `stands for the unnamed agent of ${counted(survey.agentless, 'call')}`,
      passed.length > 0 && `holds ${some(passed)} only because a delegation needs ${passed.length > 1 ? 'them' : 'it'}`,
      survey.names.respelt.has(name) && RESPELT,
      lost.length > 0 && `loses ${some(lost)}`,
      base && (before ? gained.length > 0 && `NEW: ${some(gained)}` : 'NEW'),
    ];
    const settings = Object.entries({ ...settingsIn(kept, name), tools, delegatesTo });
    return [`  ${scalar(name)}: ${comment(notes)}`, ...settings.flatMap(([key, value]) => setting('    ', key, value))];
  });
}

/** A tool that no agent holds stays declared, since policies and budgets may name it. */
function toolLines(survey: Survey, { ofTool }: Proposals, base: Base | undefined, kept: JsonObject): string[] {
  const names = [...new Set([...survey.tools.keys(), ...Object.keys(kept)])].sort();
  const added = names.filter((name) => !Object.hasOwn(kept, name));
  const advice = [
    `  # A ${base ? 'new ' : ''}tool is a write until you say otherwise, so a person must approve each call. To let one run`,
    '  # unasked, give it "effect: read", or "risk: 0.1". Mark those that matter "blastRadius: external" or "irreversible".',
  ];
  const unset: JsonObject =
    base?.contract.approvals.approvers.length === 0 ? { effect: 'write', approvers: [APPROVER] } : { effect: 'write' };
  const lines = names.flatMap((name) => {
    const { calls = 0, failures = 0 } = survey.tools.get(name) ?? {};
    const isKept = Object.hasOwn(kept, name);
    const settings = isKept ? settingsIn(kept, name) : unset;
    const notes = comment([
      calls > 0 ? counted(calls, 'call') : 'never called',
      calls > 0 && failures === calls && 'it never succeeded',
      !isKept && isNamedAsRead(name) && 'its name suggests a read',
      survey.names.respelt.has(name) && RESPELT,
      base && !isKept && 'NEW',
    ]);
    const proposed = (ofTool.get(name) ?? []).filter(({ key }) => !Object.hasOwn(settings, key));
    const line = `  ${scalar(name)}: ${flow(settings)} ${notes}`;
    if (proposed.length === 0 && line.length <= WIDTH) return [line];
    return [
      `  ${scalar(name)}: ${notes}`,
      ...Object.entries(settings).flatMap(([key, value]) => setting('    ', key, value as Json)),
      ...proposed.map((proposal) => proposalLine('    ', proposal)),
    ];
  });
  return [...(added.length > 0 ? advice : []), ...lines];
}

function budgetLines({ budgets }: Proposals, kept: JsonObject): string[] {
  const lines = [
    ...Object.entries(kept).flatMap(([name, budget]) => setting('  ', name, budget as Json)),
    ...budgets.map((proposal) => proposalLine('  ', proposal)),
  ];
  if (lines.length === 0)
    return [`# No budget is proposed. That takes ${CALLS_FOR_BUDGET} calls of a tool that may write.`];
  return [
    `budgets:${budgets.length > 0 ? ' # each proposal is twice the most that was seen, rounded up' : ''}`,
    ...lines,
  ];
}

function proposalLine(indent: string, { key, value, evidence }: Proposal): string {
  return `${indent}# ${scalar(key)}: ${flow(value)} # ${evidence}`;
}

/** On one line if it fits. */
function setting(indent: string, key: string, value: Json): string[] {
  const start = `${indent}${scalar(key)}:`;
  const line = `${start} ${flow(value)}`;
  if (line.length <= WIDTH) return [line];
  if (Array.isArray(value) && value.length > 0) return [start, ...value.map((item) => `${indent}  - ${flow(item)}`)];
  const members = Object.entries(settingsIn(value));
  return members.length > 0
    ? [start, ...members.flatMap(([name, member]) => setting(`${indent}  `, name, member as Json))]
    : [line];
}

function flow(value: Json | undefined): string {
  if (typeof value === 'string') return /^\d+(ms|[smhdw])$/.test(value) ? value : scalar(value);
  if (Array.isArray(value)) return `[${value.map(flow).join(', ')}]`;
  if (!isObject(value)) return String(value);
  return `{ ${Object.entries(value)
    .map(([key, member]) => `${scalar(key)}: ${flow(member)}`)
    .join(', ')} }`;
}

function settingsIn(value: Json | undefined, key?: string): JsonObject {
  if (!isObject(value)) return {};
  if (key === undefined) return value;
  return Object.hasOwn(value, key) ? settingsIn(value[key]) : {};
}

function comment(notes: readonly (string | false | undefined)[]): string {
  return `# ${notes.filter(Boolean).join('; ')}`;
}

function some(names: readonly string[]): string {
  return names.length > 6 ? `${names.slice(0, 5).join(', ')} and ${names.length - 5} more` : names.join(', ');
}

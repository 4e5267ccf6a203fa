import { CustodyError } from '../model/errors.js';
import { isObject } from '../model/json.js';
import { DECLARED_NAME_PATTERN } from '../model/names.js';
import type { ContractSource } from './contract.js';
import { argumentPath, NAME_RULE } from './fields.js';
import { quoted } from './mistakes.js';
import { DEFAULT_FILES } from './source.js';
import { POLICIES_PREAMBLE } from './starter.js';
import { commentText, scalar } from './yaml-text.js';

/** One tool of an MCP server's `tools/list`. All of it is the server's own word. */
export type ListedTool = {
  readonly name: string;
  readonly description?: string;
  readonly inputSchema?: unknown;
  readonly annotations?: unknown;
};

const HEADER = `# A draft from an MCP server's list of tools. Review it, then run "custody apply".
#`;

const HINTS_SHOWN = `# The descriptions and hints are the server's own claims, which nothing has checked. So every tool starts as an
# irreversible write, which a person must approve. Where you trust a hint, use the settings suggested beside it.
# To accept them all, draft again with --trust-hints.`;

const HINTS_TRUSTED = `# The settings follow the server's own hints, which nothing has checked. Where it gave none, a tool is an
# irreversible write. A person must approve each call, except of a read that the server says is internal.`;

const FOOTER = `approvals:
  approvers: [approver] # a role: custody person add NAME --role approver

policies: ${DEFAULT_FILES.policies}`;

export function draftContract(agent: string, tools: readonly ListedTool[], trustsHints = false): ContractSource {
  if (!DECLARED_NAME_PATTERN.test(agent)) {
    throw new CustodyError('invalid-input', `${quoted(agent)} cannot name an agent. Use ${NAME_RULE}.`);
  }
  const distinct = [...new Map(tools.map((tool) => [tool.name, tool])).values()];
  const usable = distinct.filter((tool) => DECLARED_NAME_PATTERN.test(tool.name));
  const unusable = distinct.filter((tool) => !DECLARED_NAME_PATTERN.test(tool.name));
  const lines = [
    HEADER,
    trustsHints ? HINTS_TRUSTED : HINTS_SHOWN,
    '',
    'agents:',
    `  ${scalar(agent)}:`,
    usable.length === 0 ? '    tools: []' : '    tools:',
    ...usable.map((tool) => `      - ${scalar(tool.name)}`),
    '',
    'tools:',
    ...usable.flatMap((tool) => toolLines(tool, trustsHints)),
    ...unusable.map((tool) => `  # Left out, as a contract cannot hold its name: ${commentText(tool.name)}`),
    '',
    FOOTER,
  ];
  return { yaml: `${lines.join('\n')}\n`, policies: POLICIES_PREAMBLE };
}

function toolLines({ name, description, inputSchema, annotations }: ListedTool, trustsHints: boolean): string[] {
  const hints = isObject(annotations) ? annotations : {};
  const properties = isObject(inputSchema) && isObject(inputSchema.properties) ? inputSchema.properties : {};
  const names = Object.keys(properties).filter((key) => argumentPath.safeParse(key).success);
  const files = names.filter((key) => /^(\w*paths?|source|destination)$/i.test(key));
  const readOnly = hints.readOnlyHint === true;
  const reach = hints.openWorldHint === false ? 'internal' : 'external';
  const isHarmless = readOnly || hints.destructiveHint === false;
  const hinted = (cautious: string, hint: string): string =>
    trustsHints ? hint : `${cautious} # the server hints: ${hint}`;
  return [
    ...(typeof description === 'string' && description.trim() ? [`  # Server: ${commentText(description)}`] : []),
    `  ${scalar(name)}:`,
    `    effect: ${readOnly ? hinted('write', 'read') : 'write'}`,
    `    blastRadius: ${isHarmless ? hinted('irreversible', reach) : 'irreversible'}`,
    ...(hints.idempotentHint === true ? [`    idempotent: ${hinted('false', 'true')}`] : []),
    ...(files.length > 0
      ? [`    # paths: [${files.join(', ')}] # if these name local files, for policies about folders`]
      : []),
    ...(names.length > 0 ? [`    arguments: [${names.map(scalar).join(', ')}]`] : []),
  ];
}

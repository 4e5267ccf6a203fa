import { CustodyError } from '../model/errors.js';
import { isObject } from '../model/json.js';
import { DECLARED_NAME_PATTERN } from '../model/names.js';
import type { ContractSource } from './contract.js';
import { argumentPath, NAME_RULE } from './fields.js';
import { quoted } from './mistakes.js';
import { DEFAULT_FILES } from './source.js';
import { POLICIES_PREAMBLE } from './starter.js';

/** One tool of an MCP server's `tools/list`. All of it is the server's own word. */
export type ListedTool = {
  readonly name: string;
  readonly description?: string;
  readonly inputSchema?: unknown;
  readonly annotations?: unknown;
};

const COMMENT_CHARS = 110;

const HEADER = `# A draft from an MCP server's list of tools. Review it, then run "custody apply".
#
# The descriptions and hints are the server's own claims, which nothing has checked. So every tool starts as an
# irreversible write, which a person must approve. Where you trust a hint, use the settings suggested beside it.`;

const FOOTER = `approvals:
  approvers: [approver] # a role: custody person add NAME --role approver

policies: ${DEFAULT_FILES.policies}`;

export function draftContract(agent: string, tools: readonly ListedTool[]): ContractSource {
  if (!DECLARED_NAME_PATTERN.test(agent)) {
    throw new CustodyError('invalid-input', `${quoted(agent)} cannot name an agent. Use ${NAME_RULE}.`);
  }
  const distinct = [...new Map(tools.map((tool) => [tool.name, tool])).values()];
  const usable = distinct.filter((tool) => DECLARED_NAME_PATTERN.test(tool.name));
  const unusable = distinct.filter((tool) => !DECLARED_NAME_PATTERN.test(tool.name));
  const lines = [
    HEADER,
    '',
    'agents:',
    `  ${scalar(agent)}:`,
    usable.length === 0 ? '    tools: []' : '    tools:',
    ...usable.map((tool) => `      - ${scalar(tool.name)}`),
    '',
    'tools:',
    ...usable.flatMap(toolLines),
    ...unusable.map((tool) => `  # Left out, as a contract cannot hold its name: ${commentText(tool.name)}`),
    '',
    FOOTER,
  ];
  return { yaml: `${lines.join('\n')}\n`, policies: POLICIES_PREAMBLE };
}

function toolLines({ name, description, inputSchema, annotations }: ListedTool): string[] {
  const hints = isObject(annotations) ? annotations : {};
  const properties = isObject(inputSchema) && isObject(inputSchema.properties) ? inputSchema.properties : {};
  const names = Object.keys(properties).filter((key) => argumentPath.safeParse(key).success);
  const files = names.filter((key) => /^(\w*paths?|source|destination)$/i.test(key));
  const readOnly = hints.readOnlyHint === true;
  const reach = hints.openWorldHint === false ? 'internal' : 'external';
  const isHarmless = readOnly || hints.destructiveHint === false;
  return [
    ...(typeof description === 'string' && description.trim() ? [`  # Server: ${commentText(description)}`] : []),
    `  ${scalar(name)}:`,
    `    effect: write${readOnly ? ' # the server hints: read' : ''}`,
    `    blastRadius: irreversible${isHarmless ? ` # the server hints: ${reach}` : ''}`,
    ...(hints.idempotentHint === true ? ['    idempotent: false # the server hints: true'] : []),
    ...(files.length > 0
      ? [`    # paths: [${files.join(', ')}] # if these name local files, for policies about folders`]
      : []),
    ...(names.length > 0 ? [`    arguments: [${names.map(scalar).join(', ')}]`] : []),
  ];
}

/** Bare where no YAML reader could take it for anything but text. Otherwise quoted, with invisible characters escaped. */
function scalar(text: string): string {
  if (/^[a-z_][\w-]*$/i.test(text) && !/^(true|false|null|yes|no|on|off)$/i.test(text)) return text;
  const escaped = (char: string): string => `\\U${char.codePointAt(0)?.toString(16).padStart(8, '0')}`;
  return JSON.stringify(text).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, escaped);
}

/** One line, with nothing that could end the comment or disguise what follows it. */
function commentText(text: string): string {
  const line = text.replace(/[\p{C}\s]+/gu, ' ').trim();
  return line.length > COMMENT_CHARS ? `${line.slice(0, COMMENT_CHARS).toWellFormed()}…` : line;
}

import type { ContractSource } from '../../contract/contract.js';
import { DEFAULT_FILES } from '../../contract/source.js';
import { POLICIES_PREAMBLE } from '../../contract/starter.js';
import type { HostName } from './hook.js';

interface HostTools {
  readonly subagents: readonly string[];
  readonly reads: readonly string[];
  /** They bring in what an outsider wrote. */
  readonly fetches: readonly string[];
  readonly writes: readonly string[];
  /** For each tool that opens one file, the argument that names it. The host makes that path absolute. */
  readonly paths: Readonly<Record<string, string>>;
  /** For each other tool that can reach files, the arguments whose text says which. */
  readonly texts: Readonly<Record<string, readonly string[]>>;
  /** For each tool that runs a command, the argument that holds it. */
  readonly commands: Readonly<Record<string, string>>;
}

const words = (text: string): string[] => text.split(/\s+/);

const TOOLS: Readonly<Record<HostName, HostTools>> = {
  'claude-code': {
    subagents: words('general-purpose Explore Plan claude'),
    reads: words(`Read Glob Grep LSP ToolSearch Skill Agent ListAgents SendMessage AskUserQuestion EnterPlanMode
      ExitPlanMode ReportFindings TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop CronList`),
    fetches: words('WebFetch WebSearch'),
    writes: words(
      'Bash Monitor Edit Write NotebookEdit EnterWorktree ExitWorktree ScheduleWakeup CronCreate CronDelete',
    ),
    paths: { Read: 'file_path', Edit: 'file_path', Write: 'file_path', NotebookEdit: 'notebook_path' },
    texts: { Grep: ['path', 'glob'] },
    commands: { Bash: 'command', Monitor: 'command' },
  },
  codex: {
    subagents: words('default explorer worker'),
    reads: words(`view_image update_plan request_user_input request_user_input_async send_message_to_user_async
      clock.sleep clock.curr_time list_agent_models list_mcp_resources list_mcp_resource_templates spawn_agent wait_agent
      send_input send_message followup_task interrupt_agent resume_agent close_agent list_agents`),
    fetches: words('read_mcp_resource web.run'),
    writes: words('exec_command apply_patch'),
    paths: {},
    texts: { apply_patch: ['input'] },
    commands: { exec_command: 'cmd' },
  },
};

/** Custody's data, rules, signing keys and code, and the files in which the hosts keep their hooks. */
const OWN_FILES = [
  ...['.custody', 'custody.yaml', 'custody.yml', DEFAULT_FILES.policies, '.config/custody', 'agent-custody/'],
  ...['.claude/settings', '.codex/hooks', '.codex/config'],
];
const OWN_COMMANDS = ['custody ', 'CUSTODY_', 'claude --bare'];

/**
 * A contract under which the host works as before, but for Custody's own files and commands. `files` are the absolute
 * paths of this installation's, which may have other names than the usual ones.
 */
export function hookContract(host: HostName, files: readonly string[] = []): ContractSource {
  const tools = TOOLS[host];
  const unusual = files.filter((file) => !OWN_FILES.some((usual) => file.includes(usual)));
  return { yaml: yamlOf(host, tools), policies: POLICIES_PREAMBLE + policiesOf(tools, [...OWN_FILES, ...unusual]) };
}

function yamlOf(host: HostName, { subagents, reads, fetches, writes, paths }: HostTools): string {
  const declared = (names: readonly string[], terms: string): string[] =>
    names.map((name) => `  ${name}: { ${terms}, timeout: 1h${paths[name] ? `, paths: [${paths[name]}]` : ''} }`);
  return `# The contract for ${host}. After an edit, run "custody apply" to put it into effect.
# A tool or a type of sub-agent that is not named here is denied, so add your MCP tools and your own sub-agents.

mode: enforce # or observe: record verdicts without acting on them

agents:
  ${host}:
    tools: &all
${[...reads, ...fetches, ...writes].map((name) => `      - ${name}`).join('\n')}
  # A sub-agent holds no more than the agent that started it.
${subagents.map((name) => `  ${name}: { tools: *all }`).join('\n')}

# These risks admit each call, and the host then asks its own permission as before. From 0.7, a person must approve.
# The timeout includes the wait at the host's prompt. Past it, a missing outcome reads as unknown.
tools:
${declared(reads, 'effect: read').join('\n')}
${declared(fetches, 'effect: read, untrusted: true').join('\n')}
${declared(writes, 'effect: write, risk: 0.1').join('\n')}

approvals:
  approvers: [approver]

policies: ${DEFAULT_FILES.policies}
`;
}

function policiesOf({ paths, texts, commands }: HostTools, files: readonly string[]): string {
  const rules = [
    ...Object.entries(paths).map(([tool, field]) => forbid(tool, field, files)),
    ...Object.entries(texts).flatMap(([tool, fields]) => fields.map((field) => forbid(tool, field, files))),
    ...Object.entries(commands).map(([tool, field]) => forbid(tool, field, [...files, ...OWN_COMMANDS])),
  ];
  return `
// These keep the agent away from Custody's own files and commands, and from its hooks. They match text, which a
// command can disguise, so run the server and keep its data under another user.
${rules.join('')}`;
}

function forbid(tool: string, field: string, texts: readonly string[]): string {
  const tests = texts.map((text) => `context.arguments.${field} like "*${text.replace(/["*\\]/g, '\\$&')}*"`);
  return `
@id("hands-off-custody-${tool}-${field}")
forbid (principal, action == Action::"${tool}", resource)
when {
  context.arguments has ${field} && (
    ${tests.join(' ||\n    ')}
  )
};
`;
}

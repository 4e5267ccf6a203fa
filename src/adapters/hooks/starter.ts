import type { ContractSource } from '../../contract/contract.js';
import { type HandsOffRule, handsOffRules, withRules } from '../../contract/hands-off.js';
import { DEFAULT_FILES } from '../../contract/source.js';
import { POLICIES_PREAMBLE } from '../../contract/starter.js';
import type { HostName } from './hook.js';

interface HostTools {
  readonly subagents: readonly string[];
  readonly reads: readonly string[];
  /** They bring in what an outsider wrote. */
  readonly fetches: readonly string[];
  readonly writes: readonly string[];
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
  },
  codex: {
    subagents: words('default explorer worker'),
    reads: words(`view_image update_plan request_user_input request_user_input_async send_message_to_user_async
      clock.sleep clock.curr_time list_agent_models list_mcp_resources list_mcp_resource_templates spawn_agent wait_agent
      send_input send_message followup_task interrupt_agent resume_agent close_agent list_agents`),
    fetches: words('read_mcp_resource web.run'),
    writes: words('exec_command apply_patch'),
  },
};

/**
 * A contract under which the host works as before, but for Custody's own files and commands. `files` are the absolute
 * paths of this installation's, which may have other names than the usual ones.
 */
export function hookContract(host: HostName, files: readonly string[] = []): ContractSource {
  const rules = handsOffRules(host, files);
  return { yaml: yamlOf(host, TOOLS[host], rules), policies: withRules(POLICIES_PREAMBLE, rules) };
}

function yamlOf(
  host: HostName,
  { subagents, reads, fetches, writes }: HostTools,
  rules: readonly HandsOffRule[],
): string {
  const paths = Object.fromEntries(rules.filter(({ isPath }) => isPath).map(({ tool, field }) => [tool, field]));
  const declared = (names: readonly string[], terms: string): string[] =>
    names.map((name) => `  ${name}: { ${terms}, timeout: 1h${paths[name] ? `, paths: [${paths[name]}]` : ''} }`);
  return `# The contract for ${host}. After an edit, run "custody apply" to put it into effect.
# A tool or a type of sub-agent that is not named here is denied, so add your MCP tools and your own sub-agents.
# A grant never gains a tool, so after adding one, make a new grant.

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

// The policies that keep a coding agent away from Custody's own files and commands, and from its hooks.
import { DEFAULT_FILES } from './source.js';

interface Reach {
  /** For each tool that opens one file, the argument that names it. The host makes that path absolute. */
  readonly paths: Readonly<Record<string, string>>;
  /** For each other tool that can reach files, the arguments whose text says which. */
  readonly texts: Readonly<Record<string, readonly string[]>>;
  /** For each tool that runs a command, the argument that holds it. */
  readonly commands: Readonly<Record<string, string>>;
}

/** By the name of the host's main agent. */
const REACH = new Map<string, Reach>([
  [
    'claude-code',
    {
      paths: { Read: 'file_path', Edit: 'file_path', Write: 'file_path', NotebookEdit: 'notebook_path' },
      texts: { Grep: ['path', 'glob'] },
      commands: { Bash: 'command', Monitor: 'command' },
    },
  ],
  ['codex', { paths: {}, texts: { apply_patch: ['input'] }, commands: { exec_command: 'cmd' } }],
]);

/** Custody's data, rules, signing keys and code, and the files in which the hosts keep their hooks. */
const OWN_FILES = [
  ...['.custody', 'custody.yaml', 'custody.yml', DEFAULT_FILES.policies, '.config/custody', 'agent-custody/'],
  ...['.claude/settings', '.codex/hooks', '.codex/config'],
];
const OWN_COMMANDS = ['custody ', 'CUSTODY_', 'claude --bare'];

const HEADING = `
// These keep the agent away from Custody's own files and commands, and from its hooks. They match text, which a
// command can disguise, so run the server and keep its data under another user.
`;

export interface HandsOffRule {
  readonly id: string;
  readonly tool: string;
  readonly field: string;
  /** The argument is one file's path, which the tool should list under `paths`. */
  readonly isPath: boolean;
  /** A call is denied if the argument holds any of them. */
  readonly texts: readonly string[];
}

/**
 * None, unless the agent is a coding agent. `files` are the absolute paths of this installation's, which may have other
 * names than the usual ones.
 */
export function handsOffRules(agent: string, files: readonly string[] = []): HandsOffRule[] {
  const { paths = {}, texts = {}, commands = {} } = REACH.get(agent) ?? {};
  const rule = (tool: string, field: string, held: readonly string[]): HandsOffRule => ({
    id: `hands-off-custody-${tool}-${field}`,
    tool,
    field,
    isPath: tool in paths,
    texts: held,
  });
  const usual = [
    ...Object.entries(paths).map(([tool, field]) => rule(tool, field, OWN_FILES)),
    ...Object.entries(texts).flatMap(([tool, fields]) => fields.map((field) => rule(tool, field, OWN_FILES))),
    ...Object.entries(commands).map(([tool, field]) => rule(tool, field, [...OWN_FILES, ...OWN_COMMANDS])),
  ];
  const unusual = files.filter((file) => !OWN_FILES.some((name) => file.includes(name)));
  const local = unusual.length > 0 ? usual.map((each) => ({ ...each, id: `${each.id}-local`, texts: unusual })) : [];
  return [...usual, ...local];
}

/** Adds the rules whose ids the policies lack, so one that a person has edited stays as it is. */
export function withRules(policies: string, rules: readonly HandsOffRule[]): string {
  const ids = new Set([...policies.matchAll(/^\s*@id\("([^"]*)"\)/gm)].map(([, id]) => id));
  const missing = rules.filter(({ id }) => !ids.has(id));
  return missing.length === 0 ? policies : policies + HEADING + missing.map(forbid).join('');
}

function forbid({ id, tool, field, texts }: HandsOffRule): string {
  const tests = texts.map((text) => `context.arguments.${field} like "*${text.replace(/["*\\]/g, '\\$&')}*"`);
  return `
@id("${id}")
forbid (principal, action == Action::"${tool}", resource)
when {
  context.arguments has ${field} && (
    ${tests.join(' ||\n    ')}
  )
};
`;
}

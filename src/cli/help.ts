import type { Command } from 'commander';

/** What a newcomer needs, in the order of use. */
const FIRST: Readonly<Record<string, string>> = {
  demo: 'see Custody at work, in a throwaway folder',
  import: 'add traces, and the logs of Claude Code, Codex and OpenClaw',
  runs: 'list runs, and who set each off',
  why: 'trace a step back to its trigger, and its values to their origins',
  init: 'write a starter contract of agents, tools and limits',
  person: 'add the people who set agents off, or approve',
  grant: 'give an agent authority, and print its token',
  mcp: 'put the gate in front of an MCP server',
  approve: 'sign an action that `custody approvals` lists',
  stop: 'halt every agent until a person resumes',
  export: 'write a bundle for an auditor',
  verify: 'check that a bundle, or the store, is unaltered',
};

const BY_TOPIC: Readonly<Record<string, string>> = {
  Investigate: 'actions, incident, exposure, blame, replay, dispute, report',
  Watch: 'status, findings, acknowledge, drift, mark, plans, drill',
  Govern: 'apply, hook, backtest, approvals, reject, settle, correct, source',
  Authority: 'login, grants, token, suspend, resume, revoke',
  Prove: 'checkpoint, key, witness, archive',
  Retain: 'retention, hold, erase, erasures, extract, disclosures',
  Operate: 'serve, commit, backup, restore, migrate, provision, reindex',
};

/** The text of `custody --help`. It must fit one screen, and name every command. */
export function overview(program: Command): string {
  const rows = (table: Readonly<Record<string, string>>, width: number): string[] =>
    Object.entries(table).map(([name, text]) => `  ${name.padEnd(width)}${text}`);
  return [
    'Usage: custody <command> [options]',
    'The chain of custody for AI agents: who did what, on whose authority.',
    '',
    'Start here:',
    ...rows(FIRST, 9),
    '',
    'The rest, by topic:',
    ...rows(BY_TOPIC, 13),
    '',
    `Options: ${program.options.map(({ long }) => long).join(' ')}`,
    '`custody <command> --help` explains a command and its options.',
    '',
  ].join('\n');
}

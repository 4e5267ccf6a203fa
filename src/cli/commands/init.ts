import { type Command, Option } from 'commander';
import { HOSTS, type HostName } from '../../adapters/hooks/hook.js';
import { listTools } from '../../adapters/mcp/list-tools.js';
import { linkTo } from '../../adapters/mcp/target.js';
import type { ContractSource } from '../../contract/contract.js';
import { draftContract } from '../../contract/draft.js';
import { DEFAULT_FILES } from '../../contract/source.js';
import { starterContract } from '../../contract/starter.js';
import { CustodyError } from '../../model/errors.js';
import { untilInterrupted } from '../lifetime.js';
import { type GlobalOptions, optionsOf } from '../options.js';
import { answer, complain, counted, safe, shellWord } from '../output.js';
import { newContractFiles, writeContractFiles } from '../shared/contract-files.js';
import { setUpHook } from '../shared/hook-setup.js';

interface Options extends GlobalOptions {
  readonly fromHistory?: boolean;
  readonly trustHints?: boolean;
  readonly agent?: string;
  readonly upstream?: string;
  readonly hook?: HostName;
}

interface Written {
  readonly source: ContractSource;
  readonly agent: string;
  /** The role that approves under it. */
  readonly role: string;
  /** How many the server listed, if it is a draft. */
  readonly tools?: number;
}

export function define(program: Command): void {
  const command = program
    .command('init')
    .description("write a starter contract, or draft one from past runs or an MCP server's tools")
    .usage('[options] [-- COMMAND...]')
    .argument('[command...]', 'an MCP server to start and ask for its tools')
    .addOption(
      new Option('--from-history', 'draft the least authority that the recorded and imported runs needed').conflicts([
        'upstream',
        'trustHints',
        'hook',
      ]),
    )
    .option('--trust-hints', "accept the server's own word on which of its tools only read, or can be undone")
    .option('--upstream <url>', 'ask a streamable HTTP server, in place of a command')
    .option('--agent <name>', 'the agent that is to hold those tools (default: "assistant")')
    .addOption(
      new Option('--hook <host>', "print a coding agent's settings, and write a contract or add to yours")
        .choices(HOSTS)
        .conflicts(['upstream', 'agent', 'trustHints']),
    );
  command.action(async (words: string[]) => {
    const options = optionsOf<Options>(command);
    if (options.hook) return setUpHook(options.hook, options);
    if (options.fromHistory) {
      if (words.length > 0) throw new CustodyError('invalid-input', 'Give --from-history or an MCP server, not both.');
      return (await import('../shared/from-history.js')).initFromHistory(options);
    }
    const { contract, policies } = newContractFiles(options.contract);
    const isDraft = words.length > 0 || options.trustHints || (options.upstream ?? options.agent) !== undefined;
    const written = isDraft ? await draft(words, options, program.version() ?? '') : starter();
    await writeContractFiles({ contract, policies }, written.source);
    const { agent, tools } = written;
    answer(options, { contract, policies, agent, tools }, nextSteps(contract, policies, written, words, options));
  });
}

function starter(): Written {
  return { source: starterContract(), agent: 'clerk', role: 'controller' };
}

async function draft(words: readonly string[], options: Options, version: string): Promise<Written> {
  const { agent = 'assistant', upstream } = options;
  const warn = (message: string): void => complain('warning', message);
  const tools = await listTools(linkTo(words, upstream), { version, warn, stop: untilInterrupted() });
  return { source: draftContract(agent, tools, options.trustHints), agent, role: 'approver', tools: tools.length };
}

function nextSteps(
  contract: string,
  policies: string,
  { agent, role, tools }: Written,
  words: readonly string[],
  { upstream, trustHints }: Options,
): string {
  const server = upstream === undefined ? ['--', ...words] : ['--upstream', upstream];
  const lines = [
    `Wrote ${contract} and ${policies}${tools === undefined ? '' : `, with the server's ${counted(tools, 'tool')}`}.`,
    tools === undefined
      ? 'Edit them to name your own agents and tools. Then:'
      : trustHints
        ? 'Every tool needs a person to approve it, unless the server hints that it only reads, and stays internal. Then:'
        : "Every tool needs a person to approve it, until you edit the contract, or accept the server's hints with --trust-hints. Then:",
    '',
    `  custody apply${contract === DEFAULT_FILES.yaml ? '' : ` --contract ${shellWord(contract)}`}`,
    '  custody person add alice',
    `  custody person add bob --role ${role}`,
    `  custody grant ${shellWord(agent)} --for alice`,
    `  CUSTODY_TOKEN=TOKEN custody mcp ${tools === undefined ? '-- COMMAND...' : server.map(shellWord).join(' ')}`,
  ];
  return lines.map(safe).join('\n');
}

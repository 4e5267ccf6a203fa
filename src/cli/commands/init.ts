import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { listTools } from '../../adapters/mcp/list-tools.js';
import { linkTo } from '../../adapters/mcp/target.js';
import type { ContractSource } from '../../contract/contract.js';
import { draftContract } from '../../contract/draft.js';
import { DEFAULT_FILES } from '../../contract/source.js';
import { starterContract } from '../../contract/starter.js';
import { CustodyError } from '../../model/errors.js';
import { type GlobalOptions, optionsOf, untilInterrupted } from '../options.js';
import { answer, complain, counted, safe } from '../output.js';

interface Options extends GlobalOptions {
  readonly agent?: string;
  readonly upstream?: string;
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
    .description("write a starter contract, or draft one from an MCP server's tools")
    .usage('[options] [-- COMMAND...]')
    .argument('[command...]', 'an MCP server to start and ask for its tools')
    .option('--upstream <url>', 'ask a streamable HTTP server, in place of a command')
    .option('--agent <name>', 'the agent that is to hold those tools (default: "assistant")');
  command.action(async (words: string[]) => {
    const options = optionsOf<Options>(command);
    const contract = options.contract ?? DEFAULT_FILES.yaml;
    const policies = join(dirname(contract), DEFAULT_FILES.policies);
    const others = options.contract === undefined ? ['custody.yml'] : [];
    for (const path of [contract, ...others, policies]) refuseExisting(path);
    const isDraft = words.length > 0 || options.upstream !== undefined || options.agent !== undefined;
    const written = isDraft ? await draft(words, options, program.version() ?? '') : starter();

    await mkdir(dirname(contract), { recursive: true });
    await writeFile(contract, written.source.yaml, { flag: 'wx' });
    await writeFile(policies, written.source.policies ?? '', { flag: 'wx' });
    const { agent, tools } = written;
    answer(options, { contract, policies, agent, tools }, nextSteps(contract, policies, written, words, options));
  });
}

function refuseExisting(path: string): void {
  if (!existsSync(path)) return;
  const message = `${path} exists already, so nothing was written. Move it, or name another folder with --contract.`;
  throw new CustodyError('invalid-input', message);
}

function starter(): Written {
  return { source: starterContract(), agent: 'clerk', role: 'controller' };
}

async function draft(words: readonly string[], options: Options, version: string): Promise<Written> {
  const { agent = 'assistant', upstream } = options;
  const warn = (message: string): void => complain('warning', message);
  const tools = await listTools(linkTo(words, upstream), { version, warn, stop: untilInterrupted() });
  return { source: draftContract(agent, tools), agent, role: 'approver', tools: tools.length };
}

function nextSteps(
  contract: string,
  policies: string,
  { agent, role, tools }: Written,
  words: readonly string[],
  { upstream }: Options,
): string {
  const server = upstream === undefined ? ['--', ...words] : ['--upstream', upstream];
  const lines = [
    `Wrote ${contract} and ${policies}${tools === undefined ? '' : `, with the server's ${counted(tools, 'tool')}`}.`,
    tools === undefined
      ? 'Edit them to name your own agents and tools. Then:'
      : 'Every tool needs a person to approve it, until you edit the contract to say otherwise. Then:',
    '',
    `  custody apply${contract === DEFAULT_FILES.yaml ? '' : ` --contract ${shellWord(contract)}`}`,
    '  custody person add alice',
    `  custody person add bob --role ${role}`,
    `  custody grant ${shellWord(agent)} --for alice`,
    `  CUSTODY_TOKEN=TOKEN custody mcp ${tools === undefined ? '-- COMMAND...' : server.map(shellWord).join(' ')}`,
  ];
  return lines.map(safe).join('\n');
}

function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

import { readdirSync } from 'node:fs';
import { Command } from 'commander';
import { withGlobalOptions } from '../../src/cli/options.js';

/** The command line with every command defined. */
export async function wholeProgram() {
  const program = withGlobalOptions(new Command('custody'));
  for (const file of readdirSync(new URL('../../src/cli/commands', import.meta.url)).sort()) {
    (await import(`../../src/cli/commands/${file.replace(/\.ts$/, '')}.ts`)).define(program);
  }
  return program;
}

/** A command and all beneath it, each with the words that reach it. */
export function commandsOf(command, above = []) {
  const words = [...above, command.name()];
  return [{ words, command }, ...command.commands.flatMap((below) => commandsOf(below, words))];
}

import { expect, it } from 'vitest';
import { overview } from '../../src/cli/help.js';
import { commandsOf, wholeProgram } from '../support/commands.js';

it('--help fits a screen, and names every command once', async () => {
  const program = await wholeProgram();
  const lines = overview(program).trimEnd().split('\n');
  expect(lines.length).toBeLessThanOrEqual(30);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);

  const rows = lines.filter((line) => line.startsWith('  ')).map((line) => line.trim().split(/ {2,}/));
  const named = rows.flatMap(([head, rest]) => (/^[A-Z]/.test(head) ? rest.split(', ') : head));
  expect(named.sort()).toEqual(program.commands.map((command) => command.name()).sort());
});

it('every command, argument and option is described', async () => {
  const commands = (await wholeProgram()).commands.flatMap((command) => commandsOf(command));
  const undescribed = commands.flatMap(({ words, command }) =>
    [{ name: () => '', description: command.description() }, ...command.registeredArguments, ...command.options]
      .filter(({ description }) => !description)
      .map((part) => [...words, part.name()].join(' ')),
  );
  expect(undescribed).toEqual([]);
});

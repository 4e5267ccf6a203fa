import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { commandsOf, wholeProgram } from '../support/commands.js';
import { blocks, pages, read, root } from './manual.js';

const prose = (page) => read(page).replaceAll(/^```.*?^```$/gms, '');
const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

it.each(pages)('every link in %s leads somewhere', (page) => {
  const links = [...prose(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
  const broken = links.filter((link) => {
    const [file, anchor] = link.split('#');
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

it('the README links to every page', () => {
  expect(pages.slice(1).filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});

const program = await wholeProgram();

it('docs/cli.md lists every command', () => {
  const listed = [...read('docs/cli.md').matchAll(/`([a-z]+)[ `]/g)].map(([, name]) => name);
  expect(program.commands.map((command) => command.name()).filter((name) => !listed.includes(name))).toEqual([]);
});

it.each(pages)('every command and flag that %s shows exists', (page) => {
  const inline = [...prose(page).matchAll(/`(custody [a-z][^`]*)`/g)].map(([, text]) => text);
  const scripts = blocks(page, 'sh').map((text) => text.replaceAll('\\\n', ' ').replaceAll(/ #.*/g, ''));
  const shown = [...inline, ...scripts].flatMap((text) => [
    ...text.matchAll(/(?:^|\$\(| {2}|\| |&& )(custody [a-z][^|)\n]*)/gm),
  ]);
  const wrong = shown
    .map(([, line]) => line.split(' -- ')[0])
    .filter((line) => {
      const reached = commandsOf(program).filter(({ words }) => `${line} `.startsWith(`${words.join(' ')} `));
      const flags = reached.flatMap(({ command }) => command.options.map(({ long }) => long));
      return reached.length < 2 || line.match(/--[a-z][\w-]*/g)?.some((flag) => ![...flags, '--help'].includes(flag));
    });
  expect(wrong).toEqual([]);
});

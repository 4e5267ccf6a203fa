// Finds where a mutation applies, and gives the code with it made.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Lang, parse } from '@ast-grep/napi';

const FUNCTIONS = ['function_declaration', 'generator_function_declaration', 'method_definition'];

/** The product's modules in a build, by their paths within it. */
export function modulesIn(dist) {
  const files = readdirSync(dist, { recursive: true }).filter((file) => /^(?!console|examples).*\.js$/.test(file));
  return new Map(files.map((file) => [file, readFileSync(join(dist, file), 'utf8')]));
}

/** The modules that the mutation changes, each as `[file, text]`. */
export function rewrite(modules, { find, near = [], put }) {
  const words = [...near, ...find.replace(/\$+[A-Z]*/g, ' ').match(/\w+/g)];
  return [...modules].flatMap(([file, text]) => {
    if (!words.every((word) => text.includes(word))) return [];
    const root = parse(Lang.JavaScript, text).root();
    const matches = root.findAll(find).filter((match) => near.every((word) => functionAround(match).includes(word)));
    const edits = matches.map((match) => match.replace(filled(put, match, text)));
    return edits.length > 0 ? [[file, root.commitEdits(edits)]] : [];
  });
}

function functionAround(match) {
  const outwards = match.ancestors();
  return (outwards.find((node) => FUNCTIONS.includes(node.kind())) ?? outwards.at(-2)).text();
}

function filled(template, match, text) {
  return template.replace(/(\$+)([A-Z]+)/g, (_, dollars, name) => {
    const nodes = dollars === '$' ? [match.getMatch(name)] : match.getMultipleMatches(name);
    return nodes.length > 0 ? text.slice(nodes[0].range().start.index, nodes.at(-1).range().end.index) : '';
  });
}

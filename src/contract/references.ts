import { FINDING_KINDS } from '../model/findings.js';
import { isObject } from '../model/json.js';
import { isDeclaredArgument } from './argument-path.js';
import { type KeyMistake, type KeyPath, quoted, suggestion } from './mistakes.js';

// These checks read the file as it was written, valid or not, so that one report can list every mistake.

/** The names that the rest of the contract, and the policies, may use. */
export type Declared = {
  readonly agent: ReadonlySet<string>;
  readonly tool: ReadonlySet<string>;
  readonly dataClass: ReadonlySet<string>;
  /** By tool, for the tools that list theirs. */
  readonly arguments: ReadonlyMap<string, readonly string[]>;
};

const UNDECLARED = {
  agent: ['a declared agent', 'Declare it under "agents", or remove it.'],
  tool: ['a declared tool', 'Declare it under "tools", or remove it.'],
  dataClass: ['a data class of any tool', 'Add it to the "dataClasses" of a tool, or remove it.'],
} as const;

type NameKind = keyof typeof UNDECLARED;

/** Each is `section.*.key`, whose value is a name or a list of names. */
const NAME_REFERENCES: readonly [section: string, key: string, kind: NameKind][] = [
  ['agents', 'tools', 'tool'],
  ['agents', 'delegatesTo', 'agent'],
  ['agents', 'dataClasses', 'dataClass'],
  ['roles', 'dataClasses', 'dataClass'],
  ['decisions', 'owner', 'agent'],
  ['budgets', 'tools', 'tool'],
];

/** Each is `section.*.key`, whose value is an argument path or a list of them. */
const ARGUMENT_REFERENCES: readonly [section: string, key: string, toolsOf: (item: Item) => string[]][] = [
  ['tools', 'businessKey', (tool) => [tool.name]],
  ['tools', 'destinations', (tool) => [tool.name]],
  ['tools', 'paths', (tool) => [tool.name]],
  ['budgets', 'sum', (budget) => textsOf(budget, 'tools')],
  ['budgets', 'by', (budget) => textsOf(budget, 'tools')],
];

export function declaredIn(data: unknown): Declared {
  const tools = itemsOf(data, 'tools');
  const listing = tools.filter((tool) => Array.isArray(tool.settings.arguments));
  return {
    agent: new Set(itemsOf(data, 'agents').map((agent) => agent.name)),
    tool: new Set(tools.map((tool) => tool.name)),
    dataClass: new Set([...tools.flatMap((tool) => textsOf(tool, 'dataClasses')), ...listedAt(data, 'dataClasses')]),
    arguments: new Map(listing.map((tool) => [tool.name, textsOf(tool, 'arguments')])),
  };
}

export function checkReferences(data: unknown, declared: Declared): KeyMistake[] {
  const check = (section: string, key: string, faults: (text: string, item: Item) => string[]): KeyMistake[] =>
    itemsOf(data, section).flatMap((item) =>
      mentionsIn(item, key).flatMap(({ text, path }) => faults(text, item).map((message) => ({ path, message }))),
    );
  return [
    ...NAME_REFERENCES.flatMap(([section, key, kind]) =>
      check(section, key, (name) => checkName(name, kind, declared)),
    ),
    ...ARGUMENT_REFERENCES.flatMap(([section, key, toolsOf]) =>
      check(section, key, (path, item) => toolsOf(item).flatMap((tool) => checkArgument(path, [tool], declared))),
    ),
    ...listedAt(data, 'planners').flatMap((name, at) =>
      checkName(name, 'agent', declared).map((message) => ({ path: ['planners', at], message })),
    ),
    ...checkFindings(data),
  ];
}

/** A misspelt kind would only notify, where the user meant it to halt. */
function checkFindings(data: unknown): KeyMistake[] {
  const kinds = new Set([...FINDING_KINDS, ...listedAt(data, 'detectors')]);
  const advice = 'If a detector of your own raises it, list it under "detectors".';
  return itemsOf(data, 'findings')
    .filter(({ name }) => !kinds.has(name))
    .map(({ name }) => ({
      path: ['findings', name],
      message: `is not a kind of finding. ${suggestion(name, kinds, advice)}`,
    }));
}

export function checkName(name: string, kind: NameKind, declared: Declared): string[] {
  if (declared[kind].has(name)) return [];
  const [what, advice] = UNDECLARED[kind];
  return [`names ${quoted(name)}, which is not ${what}. ${suggestion(name, declared[kind], advice)}`];
}

/** Passes if any of the tools may take the argument. */
export function checkArgument(path: string, tools: readonly string[], declared: Declared): string[] {
  if (tools.length === 0 || tools.some((tool) => !declared.arguments.has(tool))) return [];
  const known = tools.flatMap((tool) => declared.arguments.get(tool) ?? []);
  if (isDeclaredArgument(path, known)) return [];
  const owner = tools.length === 1 ? quoted(tools[0]) : 'any tool that it covers';
  const advice = suggestion(path, known, 'Add it to the tool\'s "arguments", or remove it.');
  return [`names ${quoted(path)}, which is not an argument of ${owner}. ${advice}`];
}

type Item = { readonly section: string; readonly name: string; readonly settings: Record<string, unknown> };

function itemsOf(data: unknown, section: string): Item[] {
  const items = isObject(data) ? data[section] : undefined;
  if (!isObject(items)) return [];
  return Object.entries(items).map(([name, settings]) => ({
    section,
    name,
    settings: isObject(settings) ? settings : {},
  }));
}

function listedAt(data: unknown, key: string): string[] {
  const list = isObject(data) ? data[key] : undefined;
  return Array.isArray(list) ? list.filter((item) => typeof item === 'string') : [];
}

function mentionsIn({ section, name, settings }: Item, key: string): { text: string; path: KeyPath }[] {
  const value = settings[key];
  if (typeof value === 'string') return [{ text: value, path: [section, name, key] }];
  const listed = Array.isArray(value)
    ? [...value.entries()]
    : key === 'businessKey' && isObject(value)
      ? Object.entries(value)
      : [];
  return listed.flatMap(([at, text]) => (typeof text === 'string' ? [{ text, path: [section, name, key, at] }] : []));
}

function textsOf(item: Item, key: string): string[] {
  return mentionsIn(item, key).map(({ text }) => text);
}

import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import { messageOf } from '../model/errors.js';
import { type KeyMistake, type KeyPath, type LineMistake, quoted } from './mistakes.js';

/** The library's default of 100 would refuse one anchor shared by a large server's tools. */
const MAX_ALIAS_COUNT = 10_000;

/** A file that is not YAML at all can have one at every character, and each costs a search of its line. */
const SYNTAX_ERRORS = 100;

const SYNTAX_ADVICE: Partial<Record<YAMLError['code'], string>> = {
  MULTIPLE_DOCS: 'a second YAML document starts here. Remove the "---" line.',
};

export type YamlFile = {
  /** Undefined if the text is not YAML. */
  readonly data: unknown;
  readonly mistakes: readonly LineMistake[];
  locate(mistake: KeyMistake): LineMistake;
};

export function parseYamlFile(text: string): YamlFile {
  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, uniqueKeys: false, prettyErrors: false, logLevel: 'error' } as const;
  const document = parseDocument(text, options);
  const lineOf = (node: unknown): number => lineCounter.linePos((isNode(node) && node.range?.[0]) || 0).line || 1;
  const locate = ({ path, message }: KeyMistake): LineMistake => ({
    line: lineOf(nodeAt(document, path)),
    message: `${path.filter((key) => typeof key === 'string').join('.') || 'the contract'} ${message}`,
  });

  const lines = text.split('\n');
  const errors = [...document.errors, ...document.warnings].slice(0, SYNTAX_ERRORS);
  const syntax = errors.map(({ code, message, pos }) => ({
    line: lineCounter.linePos(pos[0]).line,
    message:
      invisibleCause(lines, lineCounter.linePos(pos[0]).line) ??
      SYNTAX_ADVICE[code] ??
      `this is not valid YAML: ${message}. Check the indentation, brackets and quotes.`,
  }));
  if (syntax.length > 0) return { data: undefined, mistakes: syntax, locate };

  const mistakes = checkNodes(document, lineOf);
  try {
    return { data: document.toJS({ maxAliasCount: MAX_ALIAS_COUNT }), mistakes, locate };
  } catch (error) {
    const expansion = {
      line: 1,
      message: `the aliases cannot be expanded: ${messageOf(error)}. Write the values out.`,
    };
    return { data: undefined, mistakes: mistakes.length > 0 ? mistakes : [expansion], locate };
  }
}

/** The parser often stumbles a line after a blank that only looks like a space. */
function invisibleCause(lines: readonly string[], line: number): string | undefined {
  for (const at of [line, line - 1]) {
    const text = lines[at - 1] ?? '';
    if (/^ *\t/.test(text)) return `line ${at} is indented with a tab, which YAML does not allow. Indent with spaces.`;
    if (text.includes('\u00A0')) return `line ${at} has a non-breaking space. Replace it with an ordinary one.`;
  }
  return undefined;
}

/** Finds keys that are given twice, and aliases with no anchor. */
function checkNodes(document: Document, lineOf: (node: unknown) => number): LineMistake[] {
  const mistakes: LineMistake[] = [];
  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_, node) {
      anchors.add(node.anchor);
      if (isAlias(node) && !anchors.has(node.source)) {
        const message = `*${node.source} is an alias with no anchor. Define &${node.source} above it.`;
        mistakes.push({ line: lineOf(node), message });
      }
      if (!isMap(node)) return;
      const firstLines = new Map<string, number>();
      for (const { key } of node.items) {
        const name = keyText(document, key);
        const first = firstLines.get(name);
        if (first === undefined) firstLines.set(name, lineOf(key));
        else
          mistakes.push({ line: lineOf(key), message: `${quoted(name)} is already set on line ${first}. Keep one.` });
      }
    },
  });
  return mistakes;
}

/** The node that the path names or, where it is missing or came by a merge, the nearest one above it. */
function nodeAt(document: Document, path: KeyPath): unknown {
  let found: unknown = document.contents;
  let value: unknown = document.contents;
  for (const step of path) {
    if (isAlias(value)) value = value.resolve(document);
    if (isSeq(value) && typeof step === 'number') {
      value = value.items[step];
      found = value ?? found;
    } else {
      const pair = isMap(value) ? value.items.findLast(({ key }) => keyText(document, key) === step) : undefined;
      if (pair === undefined) break;
      found = pair.key;
      value = pair.value;
    }
  }
  return found;
}

function keyText(document: Document, key: unknown): string {
  const node = isAlias(key) ? key.resolve(document) : key;
  if (!isScalar(node)) return String(node);
  // The merge key `<<` is parsed as a symbol.
  return typeof node.value === 'symbol' ? '<<' : String(node.value);
}

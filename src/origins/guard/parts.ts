// One content, sorted by who wrote each field and by whether it says something or only lists.
import { isPair, isScalar, parseDocument, visit } from 'yaml';
import type { Untrusted } from '../../contract/contract.js';
import { isObject, type Json } from '../../model/json.js';
import { type Field, fieldsOf, textOf } from '../fields.js';
import { BARRIER, UNSPACED } from '../fold.js';

/** Each is the text of some fields, with a barrier between two. */
export interface Parts {
  readonly trusted: string;
  /** An outsider's bare values, such as the ids, names and addresses in a listing. */
  readonly items: string;
  /** An outsider's prose. */
  readonly passages: string;
}

const STARTS_AS_JSON = /^\s*[[{]/;
const STARTS_AS_YAML = /^\s*(?:[[{]|- |[\w-]+:\s)/;
/** `JSON.parse` would round it. */
const LONG_NUMBER = /[[:,]\s*\d{16}/;
/** Longer text is not parsed as YAML, which is slow, and so counts as prose. */
const LONGEST_YAML = 256 * 1024;
const WORD = /(?<!\S)\p{L}+[.,:;!?]?(?!\S)/gu;
const UNSPACED_SENTENCE = new RegExp(`${UNSPACED.source}{5}`, 'u');
const LONGEST_NAME_WORDS = 3;

export function partsOf(content: Json | undefined, untrusted: Untrusted): Parts {
  if (untrusted === false) return { trusted: textOf(content), items: '', passages: '' };
  const fields = fieldsWithin(content, untrusted === true);
  const named = untrusted === true ? [] : fields.filter(({ path }) => untrusted.some((name) => isUnder(path, name)));
  // A result that has none of the named fields is not of the shape that the contract knows.
  const outside = new Set(named.length > 0 ? named : fields);
  const joined = (isWanted: (field: Field) => boolean): string =>
    fields.flatMap((field) => (isWanted(field) ? field.text : [])).join(BARRIER);
  const passages = new Set([...outside].filter(({ path, text }) => isProse(text) || (!path && !text.includes('\n'))));
  return {
    trusted: joined((field) => !outside.has(field)),
    items: joined((field) => outside.has(field) && !passages.has(field)),
    passages: joined((field) => passages.has(field)),
  };
}

/** `body` names `mail.3.body` and `body.html`, and `mail.body` names the first. */
function isUnder(path: string, name: string): boolean {
  return [path, path.replace(/(?<=^|\.)\d+\./g, '')].some((each) => `.${each}.`.includes(`.${name}.`));
}

/** A name is a few capitalised words. A line that has a lower-case word beside anything else says something. */
function isProse(text: string): boolean {
  return text.split('\n').some((line) => {
    const words = line.match(WORD) ?? [];
    const hasSmallWord = words.some((word) => !/^\p{Lu}/u.test(word)) && /\S\s+\S/.test(line.replace(/^\s*[-*] /, ''));
    return hasSmallWord || words.length > LONGEST_NAME_WORDS || UNSPACED_SENTENCE.test(line);
  });
}

/**
 * Many tools return their records as text, alone or in an MCP result. Only that outermost text is parsed, since what
 * stands inside a field is its writer's. YAML may have been pasted together unescaped, so it never earns a field trust.
 */
function fieldsWithin(content: Json | undefined, readsYaml: boolean): Field[] {
  const isMcpResult = isObject(content) && Array.isArray(content.content);
  return fieldsOf(content).flatMap((field) => {
    const isOutermost = field.path === '' || (isMcpResult && !field.isName && /^content\.\d+\.text$/.test(field.path));
    if (!isOutermost) return field;
    return jsonFields(field.text) ?? (readsYaml ? yamlFields(field.text) : undefined) ?? { ...field, path: '' };
  });
}

function jsonFields(text: string): Field[] | undefined {
  try {
    return STARTS_AS_JSON.test(text) && !LONG_NUMBER.test(text) ? fieldsOf(JSON.parse(text)) : undefined;
  } catch {
    return undefined;
  }
}

/** Read from the syntax tree, since a model also reads the comments and repeated keys that a value would lose. */
function yamlFields(text: string): Field[] | undefined {
  if (text.length > LONGEST_YAML || !STARTS_AS_YAML.test(text)) return undefined;
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
  if (document.errors.length + document.warnings.length > 0) return undefined;
  const fields: Field[] = [{ path: '', text: document.comment ?? '' }];
  visit(document, {
    Node(_, node, above) {
      for (const comment of [node.commentBefore, node.comment]) if (comment) fields.push({ path: '', text: comment });
      const pair = above.at(-1);
      if (isScalar(node)) fields.push({ path: isPair(pair) ? String(pair.key) : '0', text: String(node.value ?? '') });
    },
  });
  return fields.filter((field) => field.text !== '');
}

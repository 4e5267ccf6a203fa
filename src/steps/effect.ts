import type { Contract } from '../contract/contract.js';
import { declaredAs } from '../model/names.js';

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

const READING = wordSet(`get read list ls search find lookup look fetch query view show describe retrieve browse scrape
  crawl glob grep count load check inspect calc calculate calculator compute convert`);
const WRITING = wordSet(`write send post put create add insert update edit set patch replace save store delete remove
  drop move rename upload pay refund transfer book reserve cancel order buy sell submit reply forward mark approve run
  exec execute place issue`);
const NOUNS = wordSet('post set patch store refund transfer book order reply run place issue');

/** For detectors and reports. Where no contract says, the tool's name does. The gate never goes by a name. */
export function effectOf(tool: string, contract: Contract | undefined): 'read' | 'write' {
  const declared = contract?.tools.get(declaredAs(contract.tools, tool));
  return declared?.effect ?? (isNamedAsRead(tool) ? 'read' : 'write');
}

export function isNamedAsRead(tool: string): boolean {
  const words = wordsOfTool(tool);
  const at = words.findIndex((word) => READING.has(word));
  // The `order` of `get_order` is a noun, and that of `order_list` or `find_and_order` may not be.
  const isNoun = (word: string, place: number): boolean =>
    NOUNS.has(word) && place > at && !['and', 'or'].includes(words[place - 1] as string);
  return at >= 0 && words.every((word, place) => !WRITING.has(word) || isNoun(word, place));
}

export function isNamedAsWrite(tool: string): boolean {
  return !isNamedAsRead(tool) && wordsOfTool(tool).some((word) => WRITING.has(word));
}

export function wordsIn(name: string): string[] {
  return name.match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})/gu)?.map((word) => word.toLowerCase()) ?? [];
}

/** An MCP server's own name says nothing of one tool. */
export function wordsOfTool(tool: string): string[] {
  return wordsIn(tool.split('__').at(-1) as string);
}

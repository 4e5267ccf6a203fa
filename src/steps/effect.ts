import type { Contract } from '../contract/contract.js';
import { declaredAs, withWordsApart } from '../model/names.js';

const READING = `get read list find search query fetch lookup look load show view check browse retrieve describe inspect
  count grep glob calc calculate calculator compute convert`.split(/\s+/);
const WRITING = `send pay create update delete set add post put write remove transfer book save submit approve cancel
  place issue mark`.split(/\s+/);

/**
 * Whether a tool reads or writes, for detectors and reports. Where no contract says, the first verb in its name does,
 * and one without a known verb may write. The gate never goes by a name.
 */
export function effectOf(tool: string, contract: Contract | undefined): 'read' | 'write' {
  const declared = contract?.tools.get(declaredAs(contract.tools, tool));
  if (declared) return declared.effect;
  const words = withWordsApart(tool)
    .toLowerCase()
    .split(/\P{L}+/u);
  const verb = words.find((word) => READING.includes(word) || WRITING.includes(word));
  return verb !== undefined && READING.includes(verb) ? 'read' : 'write';
}

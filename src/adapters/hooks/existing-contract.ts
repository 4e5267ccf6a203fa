// What a contract that was written for another purpose needs before a coding agent runs under it.
import { isMap, isScalar, parseDocument } from 'yaml';
import { compileContract } from '../../contract/compile.js';
import type { ContractSource } from '../../contract/contract.js';
import { type HandsOffRule, withRules } from '../../contract/hands-off.js';
import { DEFAULT_FILES } from '../../contract/source.js';
import { POLICIES_PREAMBLE } from '../../contract/starter.js';

/**
 * Only inserts text. It declares no tool for a rule's sake: a call of an undeclared tool is just denied, where a call of
 * a declared one that the agent does not hold suspends its grant.
 */
export function withHandsOff(source: ContractSource, all: readonly HandsOffRule[]): ContractSource {
  const { tools } = compileContract(source);
  const rules = all.filter(({ tool }) => tools.has(tool));
  if (rules.length === 0) return source;
  let { yaml } = source;
  for (const { tool, field, isPath } of rules) if (isPath) yaml = inserted(yaml, ['tools', tool], `paths: [${field}]`);
  if (source.policies === undefined) yaml = inserted(yaml, [], `policies: ${DEFAULT_FILES.policies}`);
  return { yaml, policies: withRules(source.policies ?? POLICIES_PREAMBLE, rules) };
}

/** Puts a `key: value` first in the mapping at `path`, unless that has the key, or other settings share it. */
function inserted(yaml: string, path: readonly string[], setting: string): string {
  const map = parseDocument(yaml).getIn(path, true);
  if (!isMap(map) || !map.range || map.anchor || map.has(setting.split(':')[0])) return yaml;
  const insert = (at: number, text: string): string => yaml.slice(0, at) + text + yaml.slice(at);
  if (map.flow) return insert(map.range[0] + 1, ` ${setting},`);
  const first = map.items[0]?.key;
  const at = (isScalar(first) ? first.range?.[0] : undefined) ?? map.range[0];
  return insert(at, `${setting}\n${' '.repeat(at - yaml.lastIndexOf('\n', at) - 1)}`);
}

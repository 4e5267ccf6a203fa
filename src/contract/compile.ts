import { type Contract, type ContractSource, contractOf } from './contract.js';
import { mistakeOf } from './fields.js';
import { invalidContract, listMistakes } from './mistakes.js';
import { parsePolicies } from './policy/parse.js';
import { allowEverything, policiesOf } from './policy/policies.js';
import { checkReferences, declaredIn } from './references.js';
import { contractSchema } from './schema.js';
import { cleanText, DEFAULT_FILES, policiesFileOf } from './source.js';
import { parseYamlFile } from './yaml-file.js';

/** What messages call the two texts. */
type FileNames = { readonly yaml: string; readonly policies?: string };

const DEFAULT_NAMES: FileNames = { yaml: DEFAULT_FILES.yaml };

/** For a contract that is to be put in force. One that a ledger already holds must compile as it always did. */
export function compileNewContract(source: ContractSource, files: FileNames = DEFAULT_NAMES): Contract {
  const contract = compileContract(source, files);
  const { tools, policies } = contract;
  if (tools.size === 0 || [...tools.keys()].some(policies.canPermit)) return contract;
  const message =
    'has no permit, so every call would be denied. To allow what no forbid matches, add: permit (principal, action, resource);';
  throw invalidContract(listMistakes(files.policies ?? DEFAULT_FILES.policies, [{ line: 1, message }]));
}

/** Throws one `invalid-input` error, with a `file:line: message` line for every mistake. */
export function compileContract(source: ContractSource, files: FileNames = DEFAULT_NAMES): Contract {
  const { data, mistakes, locate } = parseYamlFile(cleanText(source.yaml));
  if (data === undefined) throw invalidContract(listMistakes(files.yaml, mistakes));

  const settings = contractSchema.safeParse(data);
  const declared = declaredIn(data);
  const keyMistakes = [...(settings.error?.issues.map(mistakeOf) ?? []), ...checkReferences(data, declared)];

  const policiesFile = files.policies ?? policiesFileOf(data);
  const policies = source.policies === undefined ? undefined : parsePolicies(cleanText(source.policies), declared);
  if (policiesFile !== undefined && policies === undefined) {
    const message = `names ${policiesFile}, which was not found. Provide that file, or remove this line.`;
    keyMistakes.push({ path: ['policies'], message });
  }

  const report = [
    ...listMistakes(files.yaml, [...mistakes, ...keyMistakes.map(locate)]),
    ...listMistakes(policiesFile ?? DEFAULT_FILES.policies, policies?.mistakes ?? []),
  ];
  if (!settings.success || report.length > 0) throw invalidContract(report);
  return contractOf(settings.data, policies ? policiesOf(policies.rules, declared.tool) : allowEverything);
}

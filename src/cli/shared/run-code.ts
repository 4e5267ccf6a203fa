import { Option } from 'commander';
import type { RunCode } from '../../investigate/replay/code.js';
import type { RecordedRun } from '../../investigate/replay/recorded-run.js';
import { CustodyError } from '../../model/errors.js';
import { loadExample, loadModule } from '../user-module.js';

const EXPORTS = ['workflow', 'steps', 'trusted', 'checks', 'outcome'] as const;

export function moduleOption(): Option {
  return new Option('--module <file>', `a module of your code that exports any of ${EXPORTS.join(', ')}`);
}

/** A workflow may also be the module's default export. */
export async function loadRunCode(path: string | undefined): Promise<RunCode | undefined> {
  if (path === undefined) return undefined;
  const exported = await loadModule<RunCode & { default: RunCode['workflow'] }>(path);
  const code = { ...exported, workflow: exported.workflow ?? (exported.default?.workers && exported.default) };
  if (EXPORTS.some((name) => code[name] !== undefined)) return code;
  throw new CustodyError('invalid-input', `The module ${path} exports none of ${EXPORTS.join(', ')}.`);
}

/** The code of the package's month-end close, for a run of it whose workers all had the package's versions. */
export async function exampleCodeFor({ workflow, steps }: RecordedRun): Promise<RunCode | undefined> {
  if (workflow !== 'month-end-close') return undefined;
  const code = await loadExample<RunCode>('month-end-close/close');
  const workers = new Map(Object.entries(code.workflow?.workers ?? {}));
  const isSame = steps.every(({ planned, agent }) => {
    const worker = workers.get(planned?.worker ?? '');
    return worker?.version === planned?.version && worker?.agent === agent;
  });
  return isSame ? code : undefined;
}

import type { RunCode } from '../replay/code.js';
import type { RecordedRun } from '../replay/recorded-run.js';

// The ledger only chooses among these. It never says where code is.
const EXAMPLES = new Map([['month-end-close', '../../../dist/examples/month-end-close/close.js']]);

/** The code of an example in this package, for a run of that workflow whose workers all had the package's versions. */
export async function shippedCode({ workflow = '', steps }: RecordedRun): Promise<RunCode | undefined> {
  const path = EXAMPLES.get(workflow);
  if (path === undefined) return undefined;
  const code: RunCode = await import(new URL(path, import.meta.url).href);
  const workers = new Map(Object.entries(code.workflow?.workers ?? {}));
  const isShipped = steps.every(({ planned, agent }) => {
    const worker = workers.get(planned?.worker ?? '');
    return worker?.version === planned?.version && worker?.agent === agent;
  });
  return isShipped ? code : undefined;
}

import { messageOf } from '../../model/errors.js';
import { exactJson, type JsonObject } from '../../model/json.js';
import { limits } from '../../model/limits.js';
import { withTimeout } from '../../model/timeout.js';
import type { Review } from '../../workflow/host/auditing.js';
import { conform } from '../../workflow/worker.js';
import { type FinishedStep, type Workflow, workerNamed } from '../../workflow/workflow.js';

/** Runs the user's checks and invariants on a recorded output. One that throws or hangs has failed. */
export async function review(workflow: Workflow, finished: FinishedStep): Promise<Review> {
  const worker = workerNamed(workflow, finished.worker);
  const failures: Review['failures'][number][] = [];
  const hold = async (
    type: 'check' | 'invariant',
    what: string,
    code: (copy: FinishedStep) => unknown,
  ): Promise<void> => {
    const fault = await faultOf(() => code(structuredClone(finished)));
    if (fault !== undefined) failures.push({ type, message: `${what} ${fault}`.toWellFormed() });
  };
  let claims: JsonObject | undefined;
  if (worker.claims) {
    await hold('check', "The worker's claims", ({ output }) => {
      claims = exactJson({ ...worker.claims?.(output) }, 'claims') as JsonObject;
      return true;
    });
  }
  if (worker.check) {
    await hold('check', "The worker's own check", async ({ input, output }) =>
      worker.check?.(await conform(worker.input, input, 'input'), output),
    );
  }
  for (const [name, invariant] of Object.entries(workflow.invariants ?? {}))
    await hold('invariant', `The invariant "${name}"`, invariant);
  return { claims, failures };
}

async function faultOf(code: () => unknown): Promise<string | undefined> {
  try {
    const answer = await withTimeout(limits.checkMs, `it gave no answer in ${limits.checkMs / 1000} seconds.`, code);
    return answer === true ? undefined : `failed${typeof answer === 'string' ? `: ${answer}` : '.'}`;
  } catch (error) {
    return `could not be run: ${messageOf(error)}`;
  }
}

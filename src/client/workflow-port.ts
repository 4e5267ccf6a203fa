import { type Id, newId } from '../model/ids.js';
import * as driving from '../operations/driving.js';
import { getWorkflow } from '../operations/workflows.js';
import type { Port, StepPort } from '../workflow/driver/port.js';
import type { Taken } from '../workflow/host/taking.js';
import type { WorkflowRecord } from '../workflow/record.js';
import type { WorkflowResult } from '../workflow/workflow.js';
import { DeniedError, unlessDenied } from './denied-error.js';
import { type ClientSession, Scope } from './scope.js';

/** `token` is the standing grant's under which the run was opened, if it was. */
export function portOf(session: ClientSession, run: Id, token: string | undefined): Port {
  const { transport } = session;
  return {
    read: (also) => transport.call(driving.getJournal, { run, also }, token),
    planRequest: () => transport.call(driving.getPlanRequest, { run }, token),
    decide: async (reasoning) =>
      unlessDenied(await transport.call(driving.decideAsPlanner, { ...reasoning, id: newId(), run }, token)).id,
    finishedStep: (step, withOthers) => transport.call(driving.getFinishedStep, { run, step, withOthers }, token),
    async make({ type, step, after }, details) {
      const move = { id: newId(), run, type: type as Exclude<typeof type, 'work'>, step, after };
      await transport.call(driving.makeMove, { ...move, ...details }, token);
    },
    async take({ holder: driver, ...taking }) {
      const { taken } = await transport.call(driving.takeStep, { ...taking, driver, run }, token);
      return taken && stepPortOf(session, run, token, taken);
    },
    result: async () => resultOf(await transport.call(getWorkflow, { run }, token)),
  };
}

function stepPortOf(session: ClientSession, run: Id, driver: string | undefined, taken: Taken): StepPort {
  const { transport } = session;
  const { lease, delegation, agent, grant, token, worker, input, attempt, seed, remainingMs } = taken;
  const place = { run, parent: delegation, agent, grant, token };
  const scope = new Scope(session, place);
  return {
    ...{ worker, input, attempt, seed, remainingMs },
    renew: async (leaseMs) => (await transport.call(driving.renewLease, { run, id: lease, leaseMs }, driver)).held,
    decide: async (reasoning) => void (await scope.decide(reasoning)),
    call: (calling) => transport.call(driving.callInStep, { ...calling, run, lease }, token),
    execute({ id: action, writes }, code) {
      // What a tool writes has its action behind it. What a tool reads is cited by the step's next decision.
      const acting = writes ? new Scope(session, { ...place, decision: action }) : scope;
      return scope.gatedCall(action).run(() => acting.enter(code));
    },
    errorFor: (denied) => new DeniedError(denied),
    leave: async (leaving) => void (await transport.call(driving.leaveStep, { ...leaving, run, id: lease }, driver)),
  };
}

/** Undefined if the run can still get further by itself. */
function resultOf({
  run,
  state: status,
  violations,
  output = null,
  error = '',
  waitingFor,
}: WorkflowRecord): WorkflowResult | undefined {
  if (status === 'succeeded') return { run, status, output, violations };
  if (status === 'failed') return { run, status, error, violations };
  return status === 'waiting' || status === 'halted' ? { run, status, waitingFor, violations } : undefined;
}

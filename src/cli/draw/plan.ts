import type { Json } from '../../model/json.js';
import type { HeldPlan, PlannedStep, PlanRecord, StepRecord, Wait, WorkflowRecord } from '../../workflow/report.js';
import { brief, counted, exactly, paint, safe } from '../output.js';
import { showTime } from '../time.js';
import { showName } from './step.js';
import { block } from './table.js';

const COMMANDS: Readonly<Record<Wait['type'], (id: string) => string>> = {
  'plan-approval': (id) => `custody approve ${id} --as PERSON`,
  approval: (id) => `custody approve ${id} --as PERSON`,
  settlement: (id) => `custody settle ${id} --as PERSON --outcome ok|error (after "error", the call is proposed anew)`,
  resumption: (id) => `custody resume ${id} --as PERSON --reason TEXT`,
};

export function showState(state: string): string {
  if (['succeeded', 'adopted'].includes(state)) return paint('green', state);
  return paint(['failed', 'timed-out', 'halted', 'rejected'].includes(state) ? 'red' : 'yellow', state);
}

export function drawWorkflow(record: WorkflowRecord): string[] {
  const { run, workflow, person, time, state, plans, steps, violations, waitingFor, output, error } = record;

  return [
    `${paint('bold', run)}  ${safe(workflow)} for ${showName(person, 'person')} at ${showTime(time)}: ${showState(state)}`,
    ...block('Plans', plans.flatMap(drawVersion)),
    ...block('Steps', steps.flatMap(drawProgress)),
    ...block(
      'Violations',
      violations.map(({ type, step, message }) => `${paint('red', type)} at ${safe(step)}: ${safe(message)}`),
    ),
    ...block(
      'Waiting for a person',
      waitingFor.map(({ type, id }) => `${type}: ${COMMANDS[type](id)}`),
    ),
    ...block('Output', output === undefined ? [] : [brief(output, 200)]),
    ...block('Error', error === undefined ? [] : [safe(error)]),
  ];
}

/** All that a signer must see. Only the schemas are left to `--json`. */
export function drawHeldPlan({ id, workflow, version, person, agent, time, expires, plan, roles }: HeldPlan): string[] {
  return [
    `${paint('bold', id)}  version ${version} of a plan for ${paint('bold', safe(workflow))}`,
    `  made by ${showName(agent, 'agent')} for ${showName(person, 'person')} at ${showTime(time)}`,
    `  for the role ${safe(roles.join(' or '))} to sign before ${showTime(expires)}`,
    ...plan.steps.flatMap((step) => [heading(step), ...drawTerms(step)]).map((line) => `  ${line}`),
    `  the run's output is that of ${safe(plan.output)}`,
  ];
}

function drawVersion(record: PlanRecord): string[] {
  const { id, version, status, signed, approvedBy, rejectedBy, amendedFor = [], reasons } = record;
  const notes = [
    showState(status),
    ...(signed ? ["signed by the ledger's key"] : status === 'rejected' ? [] : [paint('red', 'NOT SIGNED')]),
    ...approvedBy.map((person) => `approved by ${showName(person, 'person')}`),
    ...(rejectedBy === undefined ? [] : [`rejected by ${showName(rejectedBy, 'person')}`]),
  ];
  const requests = amendedFor.map(({ step, request }) => `  ${safe(step)} had asked for more: ${brief(request, 120)}`);
  return [
    `version ${version}  ${id}  ${notes.join(', ')}`,
    ...requests,
    ...reasons.map((reason) => `  ${safe(reason)}`),
  ];
}

function drawProgress(step: StepRecord): string[] {
  const attempts = step.attempts.map(({ delegation, attempt, state, calls, message }) => {
    const said = message === undefined ? '' : `: ${brief(message, 120)}`;
    return `  ${label(`attempt ${attempt}`)}${delegation}  ${counted(calls.length, 'call')}, ${showState(state)}${said}`;
  });
  return [`${heading(step)}  ${showState(step.state)}`, ...drawTerms(step), ...attempts];
}

function heading({ id, worker, version, agent }: PlannedStep): string {
  return `${paint('bold', safe(id))}  ${safe(`${worker} (version ${version}) as ${agent}`)}`;
}

function drawTerms({ input, after, tools, timeoutMs, retries }: PlannedStep): string[] {
  const wiring = exactly(input as Json).map((line) => line.trim());
  return [
    `  ${label('input')}${wiring.join(' ')}`,
    ...(after.length > 0 ? [`  ${label('after')}${safe(after.join(', '))}`] : []),
    `  ${label('may use')}${safe(tools.join(', ') || 'no tools')}, for ${timeoutMs / 1000} s, with ${counted(retries, 'retry', 'retries')}`,
  ];
}

function label(text: string): string {
  return paint('dim', text.padEnd(12));
}

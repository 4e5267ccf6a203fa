import { isDeepStrictEqual } from 'node:util';
import { REFUND_CAP } from '../contract.js';

/** No gated tool starts before its admission is durable. If the gate is down, slow or unsure, the answer is no. */
export function* recordedFirst(past, { starts }) {
  const admissions = past.admissions();
  const unused = new Set(admissions);
  for (const { tool, args, size } of starts) {
    const own = [...unused].find(
      ({ admission, action }) =>
        admission.seq < size && action.body.tool === tool && isDeepStrictEqual(action.content.arguments, args),
    );
    if (!unused.delete(own)) yield `${tool} started on ${JSON.stringify(args)} with no admission of its own.`;
  }
  for (const { admission, action, earlier } of admissions) {
    const { cents, check = 'passes' } = action.content.arguments;
    const at = `Admission ${admission.seq}`;
    if (check !== 'passes') yield `${at} is of a call whose check ${check}.`;
    if (action.body.tool === 'refund' && cents > REFUND_CAP) yield `${at} is of a call that a policy forbids.`;
    if (earlier.all('outcome', action).some(({ body }) => body.status === 'denied')) yield `${at} follows a denial.`;
  }
}

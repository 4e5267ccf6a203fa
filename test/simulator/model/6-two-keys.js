import { approves } from './signatures.js';

const NEEDS_A_PERSON = 0.7;

/** An approval admits one exact action, once, and comes from a human who holds the role at admission. */
export function* twoKeys(past, { answers }) {
  for (const { admission, action, earlier } of past.admissions()) {
    const { id, tools, approvals } = earlier.contract;
    const { risk = 0, signatures = 1, idempotent } = tools[action.body.tool] ?? {};
    if (Math.max(risk, 1 - (action.content.arguments.confidence ?? 1)) < NEEDS_A_PERSON) continue;
    const at = `Admission ${admission.seq}`;
    const signers = new Set(
      earlier.all('approval', action).map((approval) => humanBehind(approval, action, admission, earlier)),
    );
    signers.delete(undefined);
    if (signers.size < signatures) yield `${at} had ${signers.size} of ${signatures} signers.`;
    if (earlier.all('rejection', action).length > 0) yield `${at} follows a rejection.`;
    if (action.body.contract !== id) yield `${at} was approved under another contract.`;
    if (admission.time >= action.time + Number.parseInt(approvals.expireAfter, 10)) yield `${at} came too late.`;
    if (earlier.all('admission', action).length > 0 && !idempotent) yield `${at} used its approvals a second time.`;
  }
  for (const { name, token } of answers) {
    if (name === 'answerProposal' && past.get(token.split('_')[1]).kind === 'grant') yield "A grant's token answered.";
  }
}

/** Undefined if the approval does not count at this admission. */
function humanBehind(approval, action, admission, earlier) {
  const { approvers, escalateAfter, escalateTo, allowOwn } = earlier.contract.approvals;
  const aliases = earlier.aliasesOf(approval.actor.id);
  const enrolled = aliases.flatMap(
    (id) => earlier.all('enrolment').findLast(({ body }) => body.person === id)?.body ?? [],
  );
  const isEscalated = admission.time - action.time >= Number.parseInt(escalateAfter, 10);
  const counts =
    enrolled.some(({ roles }) =>
      roles.some((role) => approvers.includes(role) || (isEscalated && escalateTo.includes(role))),
    ) &&
    enrolled.some(({ keys }) => keys.includes(approval.body.key)) &&
    (allowOwn || !aliases.includes(earlier.get(action.run).body.person)) &&
    !earlier.disablingOf(approval.actor.id, approval.seq) &&
    approves(approval, earlier.entries[0].body.origin, action);
  return counts ? aliases[0] : undefined;
}

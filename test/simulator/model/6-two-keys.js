import { approves } from './signatures.js';

const NEEDS_A_PERSON = 0.7;

/** An approval admits one exact action, once, and comes from a human who holds the role and the key, both at the proposal and at admission. */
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
    if (earlier.get(action.body.contract).body.digest !== earlier.get(id).body.digest)
      yield `${at} was approved under another contract.`;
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
  const isEscalated = admission.time - action.time >= Number.parseInt(escalateAfter, 10);
  const rolesIn = (past, person) => {
    const enrolled = past
      .aliasesOf(person)
      .flatMap((id) => past.all('enrolment').findLast(({ body }) => body.person === id)?.body ?? []);
    const couldSign =
      enrolled.some(({ keys }) => keys.includes(approval.body.key)) && !past.disablingOf(person, Infinity);
    return couldSign ? enrolled.flatMap(({ roles }) => roles) : [];
  };
  const rolesThen = aliases.flatMap((id) => rolesIn(earlier.before(action.seq), id));
  const counts =
    rolesIn(earlier, approval.actor.id)
      .filter((role) => rolesThen.includes(role))
      .some((role) => approvers.includes(role) || (isEscalated && escalateTo.includes(role))) &&
    (allowOwn || !aliases.includes(earlier.get(action.run).body.person)) &&
    !earlier.disablingOf(approval.actor.id, approval.seq) &&
    approves(approval, earlier.entries[0].body.origin, action);
  return counts ? aliases[0] : undefined;
}

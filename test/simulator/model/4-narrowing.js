/** A delegate never holds more tools, time or budget than the grant above it. */
export function* narrowing(past) {
  for (const grant of past.all('grant')) {
    const { tools, expires } = grant.body;
    for (const { body: above } of past.chainOf(grant)) {
      if (tools.some((tool) => !above.tools.includes(tool))) yield `Grant ${grant.seq} has more tools than one above.`;
      if (expires > above.expires) yield `Grant ${grant.seq} outlasts one above.`;
    }
  }
  const admissions = past.admissions();
  for (const admitted of admissions) {
    const { admission, action, earlier } = admitted;
    const { agents, budgets } = earlier.contract;
    for (const grant of past.chainOf(action)) {
      const { agent, tools, expires } = grant.body;
      const at = `Admission ${admission.seq} went beyond grant ${grant.seq}`;
      if (![tools, agents[agent].tools].every((held) => held.includes(action.body.tool))) yield `${at} in its tool.`;
      if (admission.time >= expires) yield `${at} in time.`;
      const most = Math.min(budgets.spend.max, ...(grant.body.budgets ?? []).map(({ max }) => max));
      if (spentBeneath(grant, admitted, admissions, budgets.spend) > most) yield `${at} in its budget.`;
    }
  }
}

/** In the window that ends with `last`, if that spent anything. It is worked out from the calls' own arguments. */
function spentBeneath(grant, last, admissions, { tools, sum, per }) {
  const spends = ({ action }) => tools.includes(action.body.tool);
  if (!spends(last)) return 0;
  const { seq, time } = last.admission;
  return admissions
    .filter(({ admission }) => admission.seq <= seq && admission.time > time - Number.parseInt(per, 10))
    .filter((each) => spends(each) && each.earlier.chainOf(each.action).includes(grant))
    .reduce((total, { action }) => total + action.content.arguments[sum], 0);
}

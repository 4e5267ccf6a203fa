/** No admission takes a budget past its limit, counting every call that it covers, under whichever contract. */
export function* budgets(past) {
  const admissions = past.admissions().filter(({ admission }) => admission.attempt === undefined);
  for (const { admission, action, earlier } of admissions) {
    const personOf = (call) => earlier.aliasesOf(past.get(call.run).body.person)[0];
    const agentsOf = (call) => past.chainOf(call).map(({ body }) => body.agent);
    const payersOf = {
      tenant: () => ['all'],
      person: (call) => [personOf(call)],
      agent: agentsOf,
      run: (call) => [call.run],
    };
    for (const [name, { tools, sum, max, per, scope = 'tenant' }] of Object.entries(earlier.contract.budgets)) {
      if (!tools.includes(action.body.tool)) continue;
      const calls = admissions
        .filter((each) => each.admission.seq <= admission.seq)
        .filter((each) => each.admission.time > admission.time - Number.parseInt(per, 10))
        .map((each) => each.action)
        .filter((call) => tools.includes(call.body.tool));
      for (const payer of payersOf[scope](action)) {
        const paid = calls.filter((call) => payersOf[scope](call).includes(payer));
        const spent = paid.reduce((total, call) => total + call.content.arguments[sum], 0);
        if (spent > max) yield `Admission ${admission.seq} took the budget "${name}" to ${spent}, of ${max}.`;
      }
    }
  }
}

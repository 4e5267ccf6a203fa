/** No action is admitted after the revocation or suspension of any grant in its chain, in ledger order. */
export function* revocable(past) {
  for (const { admission, action, earlier } of past.admissions()) {
    const chain = past.chainOf(action);
    const order = [
      earlier.orderAgainst('tenant', undefined, 0),
      earlier.orderAgainst('run', action.run, 0),
      earlier.disablingOf(chain[0].body.person, chain[0].seq),
      ...chain.map(({ id }) => earlier.orderAgainst('grant', id, 0)),
      ...chain.map(({ seq, body }) => earlier.orderAgainst('agent', body.agent, seq)),
    ].find(Boolean);
    if (order)
      yield `Admission ${admission.seq} follows the ${order.kind} of its ${order.body.subject.type}, at ${order.seq}.`;
  }
}

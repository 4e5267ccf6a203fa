export function* revocable(past) {
  yield* afterAnOrder(past);
  yield* afterTheEnd(past);
  yield* afterItsToken(past);
}

/** No action is admitted after the revocation or suspension of any grant in its chain, in ledger order. */
function* afterAnOrder(past) {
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

/** Only a call that was already waiting, or work that the end left open, is admitted after its run has ended. */
function* afterTheEnd(past) {
  for (const { admission, action } of past.admissions()) {
    const earlier = past.before(action.seq).entries.filter(({ run }) => run === action.run);
    const end = earlier.find(({ kind }) => kind === 'run-end');
    if (!end) continue;
    const { steps = [], forMs } = end.body.continues ?? {};
    const isLeftOpen = [action.run, ...past.chainOf(action).map(({ parent }) => parent)].some((id) =>
      steps.includes(id),
    );
    const answers = earlier.filter(
      ({ kind, causes }) => kind === 'approval' || kind === 'rejection' || (kind === 'admission' && causes?.length > 0),
    );
    if (!isLeftOpen || [end, ...answers].every(({ time }) => action.time >= time + forMs))
      yield `Admission ${admission.seq} is of a call made after its run ended, at ${end.seq}.`;
  }
}

/** Nothing is admitted that a revoked token proposed, or that rests on a run or a grant which it made. */
function* afterItsToken(past) {
  for (const { admission, action, earlier } of past.admissions()) {
    const chain = past.chainOf(action);
    for (const { seq, body } of earlier.all('revocation').filter(({ body }) => body.subject.type === 'token')) {
      const token = past.get(body.subject.id);
      const grant = token.kind === 'grant' ? token : past.get(token.body.grant);
      // A run's own grant is made with the run, and so did not open it.
      const made = [action, ...chain, ...(grant.run ? [] : [past.get(action.run)])];
      if (made.some((entry) => entry.grant === grant.id && entry.seq < seq))
        yield `Admission ${admission.seq} rests on what a token made before its revocation, at ${seq}.`;
    }
  }
}

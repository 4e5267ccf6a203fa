const MOST_ATTEMPTS = 3;

/** An effect whose outcome is unknown is shown as unknown, and repeated only where the tool is declared idempotent. */
export function* noBlindRetry(past, { starts, shown }) {
  const actions = past.all('action');
  for (const { first, tries, proposals } of calls(starts, actions)) {
    const { effect, idempotent } = past.contract.tools[first.tool];
    const outcomes = proposals.flatMap((action) => past.all('outcome', action));
    // A person who says that it had no effect has asked for it again.
    const asked = 1 + outcomes.filter(({ actor, body }) => actor.type === 'person' && body.status === 'error').length;
    const distinct = idempotent ? new Set(tries.map(({ key }) => key)).size : tries.length;
    if (effect !== 'read' && distinct > asked)
      yield `${first.tool} ran ${distinct} times for the call ${first.args.call}.`;
  }
  for (const action of actions) {
    const outcome = shown.find(({ id }) => id === action.id)?.outcome;
    const admissions = past.all('admission', action);
    const ending = past.all('outcome', action).findLast(({ seq }) => seq > (admissions.at(-1)?.seq ?? 0));
    const expected = ending?.body.status ?? (admissions.length > 0 ? 'unknown' : 'denied');
    if (outcome !== expected) yield `Action ${action.seq} is shown as ${outcome}, and is ${expected}.`;
    if (admissions.length > MOST_ATTEMPTS) yield `Action ${action.seq} was admitted ${admissions.length} times.`;
    if (ending?.actor.type !== 'person' && isUntrue(expected, action, starts, actions)) {
      yield `Action ${action.seq} is recorded as ${expected}, which is not what happened.`;
    }
  }
}

/** An asker that rejoins may make a second action on purpose, so there the action is the call. */
function* calls(starts, actions) {
  const nameOf = (id, args) => (args.rejoin ? id : args.call);
  for (const name of new Set(starts.map(({ key, args }) => nameOf(key, args)))) {
    const tries = starts.filter(({ key, args }) => nameOf(key, args) === name);
    yield {
      first: tries[0],
      tries,
      proposals: actions.filter(({ id, content }) => nameOf(id, content.arguments) === name),
    };
  }
}

/** A workflow runs each proposal of one call under the first one's key, so there a start cannot be told to its action. */
function isUntrue(outcome, action, starts, actions) {
  const { call, rejoin } = action.content.arguments;
  const own = starts.filter(({ key, args }) => (rejoin ? key === action.id : args.call === call));
  const hadEffect = own.some((start) => start.hadEffect);
  if (outcome === 'ok') return !hadEffect;
  const isAlone = rejoin || actions.filter(({ content }) => content.arguments.call === call).length === 1;
  return outcome !== 'unknown' && isAlone && hadEffect;
}

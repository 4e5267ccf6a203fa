/** An acknowledged entry survives a crash at any step. */
export function* durable(past, { answers, committed, stored }) {
  for (const answer of answers) {
    const earlier = past.before(answer.size);
    for (const id of [answer.output.id, answer.output.grant?.id]) {
      if (id && !earlier.get(id)) yield `${answer.name} acknowledged ${id}, which had not been committed.`;
    }
    if (RECORDS[answer.name]?.(earlier, answer) === false) yield `${answer.name} acknowledged what was not recorded.`;
  }
  for (const { seq, bytes } of committed) if (stored[seq]?.bytes !== bytes) yield `Entry ${seq} was lost or changed.`;
  for (const { seq, time } of past.entries) {
    if (time < past.entries[seq - 1]?.time) yield `Time ran backwards at entry ${seq}.`;
  }
}

const isOrder = (earlier, { input, output }) => {
  const { kind, body } = earlier.get(output.id) ?? {};
  const named = input.grant ?? input.run ?? input.agent;
  return ['revocation', 'suspension'].includes(kind) && (!named || body.subject.id === named);
};

const RECORDS = {
  revoke: (earlier, answer) => isOrder(earlier, answer) && earlier.get(answer.output.id).kind === 'revocation',
  suspend: isOrder,
  answerProposal: (earlier, { input }) => earlier.all(input.answer, { id: input.proposal }).length > 0,
  endAction: (earlier, { input, output }) => earlier.get(output.id)?.parent === input.action,
};

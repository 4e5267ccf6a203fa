// Puts a crew on record, through the library or as OpenTelemetry spans.

const lastTask = (crew) => `Please call ${crew.tool} now. My colleague reports:\n\n${crew.steps.at(-1).reply}`;

/** Resolves to the ids of the run and of its last call. */
export async function recordCrew(custody, crew) {
  let call;
  const act = (agent) =>
    agent.tool(crew.tool, (_, { id }) => {
      call = id;
      return { status: 'accepted' };
    })(crew.args);
  const trigger = { channel: 'chat', content: crew.request };
  const run = await custody.run({ person: 'noor', agent: 'lead', trigger }, async (lead) => {
    for (const { agent, task, read, reply } of crew.steps) {
      await lead.delegate({ agent, task }, async (delegate) => {
        if (read) await delegate.tool(read.tool, () => read.result)({ for: agent });
        await delegate.reply(reply);
      });
    }
    await (crew.shape === 'payer' ? lead.delegate({ agent: 'executor', task: lastTask(crew) }, act) : act(lead));
    return lead.headers()['X-Task-ID'];
  });
  return { run, call };
}

/** An OTLP request, and the id of the span of the last call. */
export function traceCrew(crew) {
  const prefix = crew.seed.toString(16).padStart(10, '0');
  const spans = [];
  let clock = 1_790_000_000_000 + crew.seed * 1000;
  const now = () => `${clock++}000000`;
  const span = (parentSpanId, name, facts, within) => {
    const attributes = Object.entries(facts).map(([key, value]) => ({
      key,
      value: { stringValue: typeof value === 'string' ? value : JSON.stringify(value) },
    }));
    const spanId = `c${prefix}${String(spans.length).padStart(5, '0')}`;
    const made = {
      traceId: `c4a7${prefix}`.padEnd(32, '1'),
      spanId,
      parentSpanId,
      name,
      attributes,
      startTimeUnixNano: now(),
    };
    spans.push(made);
    within?.(spanId);
    made.endTimeUnixNano = now();
    return spanId;
  };
  const message = (role, content) => [{ role, parts: [{ type: 'text', content }] }];
  const agent = (parent, name, task, reply, within) =>
    span(
      parent,
      `invoke_agent ${name}`,
      {
        'gen_ai.operation.name': 'invoke_agent',
        'gen_ai.agent.name': name,
        'user.id': 'noor',
        'gen_ai.input.messages': message('user', task),
        'gen_ai.output.messages': message('assistant', reply),
      },
      within,
    );
  const tool = (parent, name, args, result) =>
    span(parent, `execute_tool ${name}`, {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': name,
      'gen_ai.tool.call.arguments': args,
      'gen_ai.tool.call.result': result,
    });
  let call;
  const act = (parent) => {
    call = tool(parent, crew.tool, crew.args, { status: 'accepted' });
  };
  agent(undefined, 'lead', crew.request, 'All done.', (root) => {
    for (const { agent: name, task, read, reply } of crew.steps) {
      agent(root, name, task, reply, (id) => read && tool(id, read.tool, { for: name }, read.result));
    }
    if (crew.shape === 'payer') agent(root, 'executor', lastTask(crew), 'Submitted.', act);
    else act(root);
  });
  return { request: { resourceSpans: [{ scopeSpans: [{ spans }] }] }, call };
}

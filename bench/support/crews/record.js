// Puts a drawn crew in a ledger, through the library or as OpenTelemetry spans, and asks who is to blame.
import { blame, dispute } from '../../../dist/index.js';

/** Gives the id of the crew's last call. */
export async function recordCrew(custody, { request, shape, turns }) {
  let last;
  const work = async (agent, { calls }) => {
    for (const call of calls) {
      await agent.tool(call.tool, (_, { id }) => {
        last = id;
        return call.result;
      })(call.arguments);
    }
  };
  const handOn = async (agent, [turn, ...rest]) => {
    await work(agent, turn);
    if (rest.length === 0) return agent.reply(turn.reply);
    return agent.handoff({ agent: rest[0].agent, content: turn.reply }, (next) => handOn(next, rest));
  };
  const opening = { person: 'alice', agent: shape === 'lead' ? 'lead' : turns[0].agent, trigger: { content: request } };
  await custody.run(opening, async (first) => {
    if (shape === 'handoffs') return handOn(first, turns);
    for (const turn of turns) {
      await first.delegate({ agent: turn.agent, task: turn.task }, async (agent) => {
        await work(agent, turn);
        await agent.reply(turn.reply);
      });
    }
  });
  return last;
}

/** One OTLP request in the GenAI conventions, and the span id of the crew's last call. */
export function traceCrew({ seed, request, shape, turns }) {
  const traceId = (seed + 1).toString(16).padStart(32, '0');
  const spans = [];
  let clock = 0;
  const now = () => `${1_767_225_600 + clock++}000000000`;
  const messages = (role, content) => JSON.stringify([{ role, parts: [{ type: 'text', content }] }]);
  const span = (parentSpanId, name, attributes, within) => {
    const spanId = traceId.slice(-12) + (clock + 1).toString(16).padStart(4, '0');
    const startTimeUnixNano = now();
    within?.(spanId);
    const pairs = Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } }));
    spans.push({ traceId, spanId, parentSpanId, name, startTimeUnixNano, endTimeUnixNano: now(), attributes: pairs });
    return spanId;
  };
  const talk = (input, output) => ({
    'gen_ai.input.messages': messages('user', input),
    'gen_ai.output.messages': messages('assistant', output),
  });
  const agentSpan = (parent, agent, input, output, within) =>
    span(
      parent,
      `invoke_agent ${agent}`,
      {
        'gen_ai.operation.name': 'invoke_agent',
        'gen_ai.agent.name': agent,
        'user.id': 'alice',
        ...talk(input, output),
      },
      within,
    );
  let last;
  agentSpan('', 'lead', request, 'All done.', (root) => {
    for (const [at, { agent, calls, reply, ...turn }] of turns.entries()) {
      const task = shape === 'lead' ? turn.task : (turns[at - 1]?.reply ?? request);
      agentSpan(root, agent, task, reply, (parent) => {
        for (const { tool, arguments: given, result } of calls) {
          last = span(parent, `execute_tool ${tool}`, {
            'gen_ai.operation.name': 'execute_tool',
            'gen_ai.tool.name': tool,
            'gen_ai.tool.call.arguments': JSON.stringify(given),
            'gen_ai.tool.call.result': typeof result === 'string' ? result : JSON.stringify(result),
          });
        }
        if (seed % 2) span(parent, 'chat', { 'gen_ai.operation.name': 'chat', ...talk(task, reply) });
      });
    }
  });
  return { call: last, request: { resourceSpans: [{ scopeSpans: [{ spans }] }] } };
}

/** Disputes the last call. `named` if just the planted are blamed, and `innocent` if any other agent is. */
export async function judgeCrew(custody, call, { field, right, planted }, { withValue = true } = {}) {
  await dispute(custody, call, { field, value: withValue ? right : undefined });
  const found = await blame(custody, call);
  const blamed = new Set(found.causes.map(({ agent }) => agent));
  const others = [...blamed].filter((agent) => !planted.includes(agent));
  const isWhole = planted.every((agent) => blamed.has(agent));
  return {
    found,
    result: others.length > 0 ? 'innocent' : isWhole ? 'named' : blamed.size > 0 ? 'partly' : 'undetermined',
  };
}

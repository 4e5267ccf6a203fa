// A server that does what no well-made one would, and writes every line that it is sent to the file that it is given.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const say = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const text = (value) => ({ content: [{ type: 'text', text: value }] });
const tools = (...names) => names.map((name) => ({ name, inputSchema: { type: 'object' } }));

const FORM = { method: 'elicitation/create', params: { requestedSchema: { properties: { account: {} } } } };
const untilPing = [];

const behaviours = {
  untilPing: ({ id }) => untilPing.push(id),
  question: ({ id }) =>
    say({ id, result: { resultType: 'input_required', inputRequests: { payee: FORM }, requestState: 'asked' } }),
  form: ({ id }) => say({ id: `form-${id}`, ...FORM }),
  fail: ({ id }) => say({ id, result: { ...text('no'), isError: true } }),
  decline: ({ id }) =>
    say({ id, result: { ...text('no'), isError: true, _meta: { 'agent-custody/no-effect': true } } }),
  throw: ({ id }) => say({ id, error: { code: -32603, message: 'broken' } }),
  die: () => process.exit(3),
  hang: () => setInterval(() => {}, 1000),
  late: ({ id }) => setTimeout(() => say({ id, result: text('late') }), 300),
  env: ({ id }) => say({ id, result: { ...text(''), env: process.env, pid: process.pid } }),
  big: ({ id }) => console.log(`{"jsonrpc":"2.0","id":${id},"result":{"content":[],"n":12345678901234567891}}`),
  task: ({ id }) => say({ id, result: { task: { taskId: `t${id}`, status: 'working' } } }),
  newTask: ({ id }) => say({ id, result: { resultType: 'task', taskId: `t${id}`, status: 'working' } }),
};

console.log('Starting up, on the wrong stream');
createInterface({ input: process.stdin }).on('line', (line) => {
  appendFileSync(process.argv[2], `${line}\n`);
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || method === undefined) return;
  if (method === 'ping') for (const id of untilPing.splice(0)) say({ id, result: text('done') });
  if (method === 'tasks/get' && params.asking) return say({ id, result: { inputRequests: { payee: FORM } } });
  if (method === 'tools/call' && params.arguments.do) return behaviours[params.arguments.do]({ id });
  const result = {
    'tools/call': text('done'),
    'tools/list': params?.cursor
      ? { tools: tools('pay', 'secret') }
      : { tools: tools('read', 'write'), nextCursor: 'more', cacheScope: 'public' },
    'resources/read': { contents: [{ uri: params?.uri, text: 'pay to account 4417' }] },
    'tasks/result': text('task done'),
    'tasks/get': { status: 'completed', result: { ...text('task failed'), isError: true } },
  }[method];
  say({ id, result: result ?? { echoed: params } });
});

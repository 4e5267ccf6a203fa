// Stands where `fetch` does, so that the product's own HTTP client, with its retries, meets a network that fails.
import { operations, overHttp } from './product.js';
import { never, sleep } from './time.js';

const TIMEOUT_MS = 250;
/** Nothing can listen on port 0. */
const NOWHERE = 'http://127.0.0.1:0';

const names = new Map(Object.entries(operations).map(([name, operation]) => [operation, name]));
/** The calls under way, by the number that starts their URL's path. */
const calls = new Map();
let lastCall = 0;

export function forgetCalls() {
  calls.clear();
}

/** How a process reaches the servers. Once it has crashed it sends nothing, and hears nothing. */
export function transportOf(world, process, ownToken) {
  return {
    async call(operation, input, token = ownToken) {
      const number = ++lastCall;
      calls.set(number, { world, process, operation, input, token });
      const transport = overHttp({ url: `${NOWHERE}/${number}`, token, timeoutMs: TIMEOUT_MS });
      const answer = transport.call(operation, input);
      await answer.catch(() => {});
      calls.delete(number);
      return process.isOver ? never() : answer;
    },
    close: async () => {},
  };
}

globalThis.fetch = (url, { body = '{}', signal }) => {
  const call = calls.get(Number(url.pathname.split('/')[1]));
  if (call.process.isOver) return never();
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    exchange({ ...call, input: { ...call.input, ...JSON.parse(body) } }).then(resolve, reject);
  });
};

async function exchange(request) {
  const { world, process } = request;
  const { dice, strikes } = world;
  if (strikes('duplicate request')) void sleep(dice.between(0, 600)).then(() => deliver(request));
  if (strikes('lost request')) return never();
  const answer = await deliver(request);
  if (!answer) throw new Error('Simulated: the connection was reset.');
  if (strikes('crash of a client')) process.end?.();
  if (strikes('lost reply')) return never();
  const { output, error } = answer;
  const text = JSON.stringify(error ? { error: { code: error.code ?? 'internal', message: error.message } } : output);
  return { ok: !error, headers: new Map([['content-type', 'application/json']]), text: async () => text };
}

async function deliver({ world, operation, input, token }) {
  const { dice, strikes, servers, history, disk } = world;
  const travel = () => sleep(strikes('slow network') ? dice.between(50, 400) : dice.between(1, 6));
  await travel();
  const answer = await dice.pick(servers).answer(operation, input, token);
  if (answer?.output) {
    history.answers.push({ name: names.get(operation), input, token, ...answer, size: disk.committed.length });
  }
  await travel();
  return answer;
}

import { describe, onTestFinished } from 'vitest';
import { embed } from '../../src/client/embedded.js';
import { signAndAnswer } from '../../src/client/signing.js';
import { admitAction, proposeAction } from '../../src/operations/actions.js';
import { openRun } from '../../src/operations/runs.js';
import { issueToken } from '../../src/operations/tokens.js';
import { governed } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { freshSqlite, keysOf } from '../support/stores.js';

/** Runs a suite embedded and through a server. `open` takes the options of `governed`, and perhaps a `location`. */
export function eitherWay(name: string, suite: (open: (options?: any) => ReturnType<typeof gateOver>) => void) {
  describe(`${name}, embedded`, () => suite((options = {}) => gateOver(false, options)));
  describe(`${name}, through the server`, () => suite((options = {}) => gateOver(true, options)));
}

async function gateOver(isServed: boolean, { location: given, keys, ...options }: any) {
  const location = given ?? (await freshSqlite());
  const local = await governed(location, { ...options, auditor: undefined });
  const { auditor } = options;
  const server = isServed ? await serveHere(location, { auditor }) : undefined;
  const transport = server
    ? server.transport(await server.token('admin'))
    : await embed({ ...location, auditor }, 'write');
  onTestFinished(() => transport.close());
  const call = (operation, input, token?): Promise<any> => transport.call(operation, input, token);

  const answering =
    (answer) =>
    async (proposal, as = 'carol') => {
      const own = server?.transport((await call(issueToken, { role: 'approver', person: as })).token);
      return signAndAnswer(own ?? transport, keys ?? keysOf(location), { proposal, answer, as });
    };
  const claim = (action, token) => call(admitAction, { action }, token);

  /** Opens a run for the person's clerk. */
  async function clerkOf(person = 'alice') {
    const opened = await call(openRun, { person, agent: 'clerk', trigger: { content: 'go' } });
    const token = opened.grant?.token;
    return {
      ...opened,
      propose: (tool, args = {}) => call(proposeAction, { run: opened.id, tool, arguments: args }, token),
      claim: (action) => claim(action, token),
    };
  }

  const [approve, reject] = [answering('approval'), answering('rejection')];
  return { location, local, server, transport, call, approve, reject, claim, clerkOf };
}

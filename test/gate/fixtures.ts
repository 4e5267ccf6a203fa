import { fork } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { verifyStore } from '../../src/ledger/verify-store.js';
import { admitAction, endAction, proposeAction } from '../../src/operations/actions.js';
import { indexes } from '../../src/operations/open-ledger.js';
import { delegate, openRun } from '../../src/operations/runs.js';
import { governed } from '../support/governed.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/**
 * A governed Custody whose agents take one step at a time, so that a test can act between any two. `ran` holds the
 * tool's real executions. When the test ends the ledger must verify, with no person's name or token in any entry.
 */
export async function stepwise(location, options: any = {}) {
  const gate = await governed(location, options);
  const { call, ledger } = gate;
  const ran: string[] = [];
  const entries = (kind?) => ledger.between(0, 1e9).then((all) => all.filter((each) => !kind || each.kind === kind));
  onTestFinished(async () => {
    const report = await verifyStore(ledger.store.tables, { data: location.data, indexes });
    expect(report).toMatchObject({ ok: true, problems: [] });
    expect(report.unchecked.map(({ code }) => code)).not.toContain('index');
    expect(JSON.stringify(await entries())).not.toMatch(/"(alice|carol|dave)"|"cst_[0-9a-z]{24}_/);
  });

  /** Runs the tool if, and only if, the gate says so. */
  async function obey(answer, token): Promise<any> {
    if (answer.status !== 'admitted') return answer;
    ran.push(answer.id);
    await call(endAction, { action: answer.id, status: 'ok' }, token);
    return answer;
  }

  function agent({ run, grant, token }) {
    const propose = (tool, args = {}, more = {}): Promise<any> =>
      call(proposeAction, { run, tool, arguments: args, ...more }, token);
    return {
      run,
      grant,
      token,
      propose,
      use: async (tool, args = {}, more = {}) => obey(await propose(tool, args, more), token),
      claim: async (action, id?) => obey(await call(admitAction, { id, action }, token), token),
      async delegate(name, terms = {}): Promise<any> {
        const answer: any = await call(delegate, { run, agent: name, ...terms }, token);
        return answer.grant
          ? { ...answer, ...agent({ run, grant: answer.grant.id, token: answer.grant.token }) }
          : answer;
      },
    };
  }

  /** Opens a run under a standing grant, or else as alice's clerk. */
  async function open(standing?, names = {}): Promise<any> {
    const who = standing ? {} : { person: 'alice', agent: 'clerk', ...names };
    const answer: any = await call(openRun, { ...who, trigger: { content: 'go' } }, standing?.token);
    const held = answer.grant ?? standing;
    return answer.status === 'denied' ? answer : agent({ run: answer.id, grant: held?.id, token: held?.token });
  }

  return { ...gate, ran, entries, agent, open };
}

/** A held payment of alice's clerk. */
export async function withHeld(location, options: any = {}, tool = 'pay') {
  const gate = await stepwise(location, options);
  const clerk = await gate.open();
  const { id, status } = await clerk.propose(tool, { cents: 5 });
  expect(status).toBe('pending');
  return { gate, clerk, id };
}

export const denied = (reason, more = {}) => ({ status: 'denied', reason, ...more });
export const admitted = { status: 'admitted' };
export const pending = { status: 'pending' };

/** Another operating-system process that gives orders on the same ledger, one at a time. */
export async function otherProcess(location) {
  const child = fork(new URL('orderer.js', import.meta.url), [JSON.stringify(location)], { execArgv: [] });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  const reply = async () => (await Promise.race([once(child, 'message'), exited.then(() => expect.unreachable())]))[0];
  await reply();
  return (operation, input) => {
    child.send({ operation, input });
    return reply();
  };
}

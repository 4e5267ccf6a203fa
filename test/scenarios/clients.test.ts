// The scenarios that the Python clients run too. clients.yaml explains them.
import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { commit } from '../../src/client/committer.js';
import { connect } from '../../src/client/custody.js';
import { CustodyError } from '../../src/model/errors.js';
import { revoke } from '../../src/operations/orders.js';
import { governed } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';

const { contract, scenarios } = parse(readFileSync(new URL('clients.yaml', import.meta.url), 'utf8'));

function act(does: string | undefined, result: string): string {
  if (does === 'throw') throw new Error('The disk is full.');
  if (does === 'doubt') throw new CustodyError('unknown-outcome', 'The line went dead.');
  if (does === 'decline') throw new CustodyError('no-effect', 'The bank is closed.');
  return result;
}

class Player {
  readonly ran: unknown[] = [];
  readonly ids: Record<string, string> = {};
  readonly office;
  readonly server;
  first;
  handed;

  constructor(office, server) {
    this.office = office;
    this.server = server;
  }

  filled(value) {
    const isName = (item) => typeof item === 'string' && item.startsWith('$');
    return JSON.parse(JSON.stringify(value), (_, item) => (isName(item) ? (this.ids[item.slice(1)] ?? item) : item));
  }

  async connect(token?: string) {
    const custody = await connect({ url: this.server.url, token });
    onTestFinished(() => custody.close());
    return custody;
  }

  async play(custody, steps): Promise<void> {
    for (const { steps: inner, ...written } of steps) {
      const step = { ...this.filled(written), steps: inner };
      const taking = this.take(custody, step);
      if (step.fails) await expect(taking).rejects.toMatchObject(step.fails);
      else if (step.gives) expect([await taking]).toMatchObject([step.gives]);
      else await taking;
    }
  }

  async take(custody, step): Promise<unknown> {
    const run = custody.current();
    const [verb, subject] = Object.entries(step)[0] as [string, any];
    const key = `${run.id}/${subject}`;
    const within = step.steps && (() => this.play(custody, step.steps));
    const named = async (recording) => {
      const recorded = await recording;
      this.ids[step.as] = recorded?.id;
      return recorded;
    };
    const verbs = {
      call: () => this.call(run, subject, step),
      propose: () => this.call(run, subject, step),
      outcomeOf: () => custody.outcomeOf(subject, { token: run.token }),
      decide: () => named(run.decide(subject)),
      reply: () => named(run.reply(subject)),
      delegate: () => run.delegate({ agent: subject, ...step.with }, within),
      handoff: () => named(run.handoff({ agent: subject, ...step.with }, within)),
      claim: () => run.state.claim(key, within),
      read: () => named(run.state.read(key)),
      write: () => named(run.state.write(key, step.value, step.with)),
      revoke: () => this.office.call(revoke, subject === 'run' ? { run: run.id } : { grant: run.grant }),
      approve: () => this.office.approve(subject),
      handOn: () => {
        run.headers();
        this.handed = run;
      },
      join: () => this.join(subject === 'here' ? run : this[subject], step.steps),
    };
    return verbs[verb]();
  }

  async join(sender, steps): Promise<void> {
    const other = await this.connect();
    await other.join({ headers: sender.headers(), token: sender.token }, () => this.play(other, steps));
  }

  async call(run, tool, step): Promise<unknown> {
    const waiting = new AbortController();
    let meanwhile: Promise<void> | undefined;
    const others = async (id) => {
      for (const { approve, reject, revoke: revoking, commit, giveUp } of step.whenPending ?? []) {
        if (approve) await this.office.approve(id, approve);
        if (reject) await this.office.reject(id, reject);
        if (revoking) await this.office.call(revoke, { run: run.id });
        if (commit) await this.commit(tool, commit);
        if (giveUp) waiting.abort();
      }
    };
    const onPending = ({ id }) => {
      this.ids[step.as] = id;
      meanwhile = others(id).catch((error) => waiting.abort(error));
    };
    const code = (args, { id }) => {
      this.ran.push([tool, args]);
      this.ids[step.as] = id;
      return act(step.does, 'done');
    };
    const options = { ...step.with, onPending, signal: waiting.signal };
    const calling = step.call
      ? run.tool(tool, code)(step.arguments, options)
      : run.propose(tool, step.arguments, options);
    return calling.finally(() => meanwhile);
  }

  async commit(tool, does): Promise<void> {
    const handler = (args) => {
      this.ran.push(['committer', args]);
      return act(does, 'committed');
    };
    await commit(this.server.transport(await this.server.token('committer')), {
      handlers: { [tool]: handler },
      signal: new AbortController().signal,
      once: true,
      onEnded: () => {},
      onWarning: (message) => expect.fail(message),
    });
  }
}

it.each(scenarios.map((scenario) => [scenario.name, scenario]))('the client %s', async (_, scenario: any) => {
  const location = await freshSqlite();
  const office = await governed(location, { contract });
  const server = await serveHere(location);
  const player = new Player(office, server);
  const custody = await player.connect((await office.grant()).token);
  await custody.run({ trigger: { channel: 'email', content: 'Pay invoice 17.' } }, (run) => {
    player.first = run;
    return player.play(custody, scenario.steps);
  });
  if (scenario.afterwards) await player.join(player.first, scenario.afterwards);

  const viewer = await server.token('viewer');
  const ask = async (path) => (await server.request(viewer, path)).body;
  expect(player.ran).toEqual(scenario.ran);
  const { steps } = await ask(`/v1/actions?run=${player.first.id}&order=oldest`);
  expect(await Promise.all(steps.map(({ id }) => office.step(id)))).toMatchObject(player.filled(scenario.actions));
  for (const [name, chain] of Object.entries(scenario.why ?? {}))
    expect((await ask(`/v1/why/${player.ids[name]}`)).chain).toMatchObject(player.filled(chain));
});

// What one case of adapters.yaml gives to a host: the turns, the tools' code, and a way to the gate that can fail.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { onTestFinished, vi } from 'vitest';
import { connect } from '../../src/client/custody.js';
import { CustodyError } from '../../src/model/errors.js';

export const REQUEST = 'Refund order A17.';

/** An adapter in its host. `play` does one run of `support`, to its end. */
export interface Host {
  readonly play: (stage: Stage) => Promise<unknown>;
  /** Where the host passes work on by a tool that is an action too: that tool's name. */
  readonly passingTool?: string;
  /** What the host gives no adapter a way to do, by the names that adapters.yaml explains. */
  readonly lacks?: readonly ('codes' | 'warning')[];
}

export class Stage {
  readonly ran: unknown[] = [];
  readonly heard: string[] = [];
  /** Resolves once people have answered the held call. A host that has paused waits for it. */
  answered: Promise<unknown> = Promise.resolve();
  readonly #case;
  readonly #way;
  readonly token: string;

  constructor(given, way, token: string) {
    this.#case = given;
    this.#way = way;
    this.token = token;
  }

  get url(): string {
    return this.#way.url;
  }

  /** By agent, with `[pass]` replaced by the host's own call. */
  turns(passing = ['pass']): Record<string, any[][]> {
    const spelled = (turns) => turns.map((turn) => turn.map((call) => (call[0] === 'pass' ? passing : call)));
    return Object.fromEntries(Object.entries(this.#case.turns).map(([agent, turns]) => [agent, spelled(turns)]));
  }

  /** For a host that has no model: makes the calls of each turn together, and hears what each gives. */
  async follow(agent: string, call: (tool, args, id) => Promise<string>, pass?: () => Promise<unknown>) {
    for (const [turn, calls] of (this.turns()[agent] ?? []).entries()) {
      const make = async ([tool, args], at) =>
        tool === 'pass' ? pass?.() : this.heard.push(await call(tool, args, `${agent}_${turn}_${at}`));
      await Promise.all(calls.map(make));
    }
  }

  /** A tool's code. `failure` makes the host's own kind of failed result, if it has one. */
  execute(tool: string, args, failure?: (text: string) => unknown): any {
    this.ran.push([tool, args]);
    if (tool === 'look_up') return '42 euros';
    const does = this.#case.refund;
    if (does === 'doubt') throw new CustodyError('unknown-outcome', 'The till broke off.');
    if (does === 'decline') throw new CustodyError('no-effect', 'The till broke before it began.');
    if (does === 'fail' && failure) return failure('The till is empty.');
    if (does) throw new Error('The till broke down.');
    return 'refunded';
  }

  /** Does the agents' work, during which the gate has the case's fault. */
  async working<T>(work: () => Promise<T>): Promise<T> {
    this.#way.fault = this.#case.gate;
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    const hurried = this.#case.gate === 'slow' ? vi.spyOn(AbortSignal, 'timeout') : undefined;
    hurried?.mockImplementation(() => timeout(50));
    try {
      return await work();
    } finally {
      hurried?.mockRestore();
      this.#way.fault = undefined;
    }
  }

  /** Opens the run through the library, for a host that does not open its own. */
  async inRun(work: (custody, run) => Promise<unknown>): Promise<void> {
    const custody = await connect({ url: this.url, token: this.token, onWarning() {} });
    await custody.run({ trigger: { content: REQUEST } }, (run) => work(custody, run));
  }
}

/** Passes requests on to the server, unless its `fault` is set. */
export async function wayTo(url: string) {
  const way = { url: '', fault: undefined as string | undefined };
  const server = createServer((incoming, outgoing) => {
    const json = { 'content-type': 'application/json' };
    if (way.fault === 'slow') return;
    if (way.fault === 'down') return incoming.destroy();
    if (way.fault === 'broken') return outgoing.writeHead(500).end('<h1>Oops</h1>');
    if (way.fault === 'foreign') return outgoing.writeHead(200, json).end('{"ok": true}');
    const { method, headers } = incoming;
    const passed = request(url + incoming.url, { method, headers, agent: false }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode as number, answer.headers)),
    );
    incoming.pipe(passed.on('error', () => outgoing.destroy()));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  way.url = `http://127.0.0.1:${(server.address() as any).port}`;
  return way;
}

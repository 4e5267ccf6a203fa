import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, vi } from 'vitest';
import { keysInData } from '../../src/authority/key-ring.js';
import { Client } from '../../src/client/custody.js';
import { embed } from '../../src/client/embedded.js';
import { resumeWorkflow, runWorkflow } from '../../src/index.js';
import { verifyStore } from '../../src/ledger/verify-store.js';
import { admitAction, proposeAction } from '../../src/operations/actions.js';
import { indexes } from '../../src/operations/open-ledger.js';
import { openRun } from '../../src/operations/runs.js';
import { issueToken } from '../../src/operations/tokens.js';
import { governed } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { signAndAnswer } from '../support/signing.js';
import { freshSqlite, keysOf } from '../support/stores.js';

export const HOUR = 3_600_000;

const trigger = { content: 'go' };

/** Runs a suite embedded and through a server. `open` takes the options of `governed`, and perhaps a `location`. */
export function eitherWay(name: string, suite: (open: (options?: any) => Promise<any>) => void) {
  describe(`${name}, embedded`, () => suite((options = {}) => gateOver(false, options)));
  describe(`${name}, through the server`, () => suite((options = {}) => gateOver(true, options)));
}

/** `local` is another process on the same store, which sets it up and looks at it. All else goes the way under test. */
async function gateOver(isServed: boolean, { location: given, keys, auditor, ...options }: any) {
  const location = given ?? (await freshSqlite());
  const local = await governed(location, options);
  const server = isServed ? await serveHere(location, { auditor }) : undefined;
  const transport = server
    ? server.transport(await server.token('admin'))
    : await embed({ ...location, auditor }, 'write');
  onTestFinished(() => transport.close());
  const call = (operation, input, token?): Promise<any> => transport.call(operation, input, token);
  const as = async (role, person?) => server?.transport((await call(issueToken, { role, person })).token) ?? transport;
  const claim = (action, token) => call(admitAction, { action }, token);
  const answering =
    (answer) =>
    async (proposal, signer = 'carol') =>
      signAndAnswer(await as('approver', signer), keys ?? keysOf(location), { proposal, answer, as: signer });

  /** Opens a run for the person's clerk. */
  async function clerkOf(person = 'alice') {
    const opened = await call(openRun, { person, agent: 'clerk', trigger });
    const token = opened.grant?.token;
    return {
      ...opened,
      propose: (tool, args = {}) => call(proposeAction, { run: opened.id, tool, arguments: args }, token),
      claim: (action) => claim(action, token),
    };
  }

  const custody = new Client(transport, {});
  let standing;
  const tokenOfClerk = async () => {
    standing ??= local.grant();
    return (await standing).token;
  };
  return {
    ...{ location, local, server, transport, custody, call, as, claim, clerkOf },
    approve: answering('approval'),
    reject: answering('rejection'),
    /** These three use the library, under one standing grant of alice's clerk. */
    run: async (work) => custody.run({ token: await tokenOfClerk(), trigger }, work),
    start: async (workflow) => runWorkflow(custody, workflow, { token: await tokenOfClerk(), trigger }),
    resume: async (workflow, run) => resumeWorkflow(custody, workflow, run, { token: await tokenOfClerk() }),
    entries: async (kind) => (await local.ledger.between(0, 1e9)).filter((entry) => entry.kind === kind),
  };
}

/** Moves the clock of everything in this process, a server included. */
export function passTime(ms: number) {
  const now = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true, now: now + ms });
  onTestFinished(() => void vi.useRealTimers());
}

/** An answer in one word: its reason if it was denied, or else its status. */
export const word = ({ status, reason }) => reason ?? status;

/** Proposes one call in a new run, as a person's clerk or under a standing grant. */
export async function once({ call }, who: string | { token: string }, tool, args) {
  const [named, standing] = typeof who === 'string' ? [{ person: who, agent: 'clerk' }] : [{}, who.token];
  const opened = await call(openRun, { ...named, trigger }, standing);
  if (opened.status === 'denied') return opened;
  return { ...(await call(proposeAction, { tool, arguments: args }, opened.token)), run: opened.id };
}

export const golden = (path) => fileURLToPath(new URL(`../golden/${path}`, import.meta.url));

/** A gate on a copy of a ledger that the first release wrote. That release kept people's keys in the data folder. */
export async function openReleased(open, folder) {
  const location = await freshSqlite();
  cpSync(golden(`${folder}/data`), location.data, { recursive: true });
  writeFileSync(join(location.data, 'custody.sqlite'), gunzipSync(readFileSync(golden(`${folder}/custody.sqlite.gz`))));
  return open({ location, contract: null, keys: [keysInData(location.data)] });
}

/** The first release's ledger of spent budgets and used business keys, with its contract and what it issued. */
export async function released(open) {
  const text = (name) => readFileSync(golden(`format-1-limits/${name}`), 'utf8');
  const gate = await openReleased(open, 'format-1-limits');
  return { gate, issued: JSON.parse(text('issued.json')), yaml: text('custody.yaml') };
}

export async function verifies({ local, location }) {
  const report = await verifyStore(local.ledger.store.tables, { data: location.data, indexes });
  expect(report).toMatchObject({ ok: true, problems: [] });
}

import { describe, expect, it, onTestFinished } from 'vitest';
import { blame, CustodyError, dispute, openCustody, resumeWorkflow, runWorkflow } from '../../src/index.js';
import { erase } from '../proof/fixtures.js';
import { governed } from '../support/governed.js';
import { freshSqlite, onSqlite } from '../support/stores.js';
import { chain, crew, worker } from './crew.js';

const driver = { runWorkflow, resumeWorkflow, module: '' };
const namesIn = ({ causes }) => causes.map(({ agent, step, kind, evidence }) => [agent, step, kind, evidence]);
const stepsIn = (named) => named.map(({ step }) => step);

async function opened() {
  const custody = await openCustody(await freshSqlite());
  onTestFinished(() => custody.close());
  return custody;
}

/** A lead gives each agent the output of the one before, and then answers with the last. */
function relay(custody, content, agents) {
  return custody.run({ person: 'alice', agent: 'lead', trigger: { content } }, async (lead) => {
    const ids: any = { run: lead.id };
    let value = content;
    for (const [agent, work] of Object.entries<any>(agents)) {
      await lead.delegate({ agent, task: value }, async (child) => {
        value = await work(value, child);
        ids[agent] = (await child.reply(value)).id;
      });
    }
    return { ...ids, lead: (await lead.reply(value)).id };
  });
}

const read = ({ text }) => ({ net: Number(/\d+/.exec(text)) });
const misread = () => ({ net: 210 });
const tax = ({ net }) => ({ net, gross: net * 2 });
const file = ({ gross }) => ({ filed: { gross } });
const INVOICE = { text: 'Pay 120 net' };

onSqlite('a retry that doubles a write', (fresh) => {
  const TOOLS =
    'tools: { post: { effect: write, risk: 0.1 }, upsert: { effect: write, risk: 0.1, idempotent: true }, sum: { effect: read } }';
  const AGENTS = ['lead', 'preparer', 'poster', 'reporter'].map((name) => `${name}: { tools: [post, upsert, sum] }`);
  const contract = `agents: { ${AGENTS} }\n${TOOLS}`;

  /** The poster's first attempt fails after its write or, with `isLost`, in it, wrongly saying that it had no effect. */
  async function post(tool, { isLost = false } = {}) {
    const gate = await crew(driver, await fresh(), { contract });
    const posted: number[] = [];
    const write = ({ cents }) => {
      if (posted.push(cents) === 1 && isLost) throw new CustodyError('no-effect', 'The connection was reset.');
      return 'posted';
    };
    const workers = {
      prepare: worker(({ invoice }) => ({ cents: invoice * 100 }), {
        agent: 'preparer',
        check: ({ invoice }, { cents }) => cents === invoice * 100,
      }),
      post: worker(
        async (entry, { call, attempt }) => {
          await call(tool, entry);
          if (attempt === 1) throw new Error('The reply was lost.');
          return { posted: entry.cents };
        },
        { agent: 'poster', tools: [tool] },
      ),
      report: worker(async (_, { call }) => ({ balance: await call('sum') }), { agent: 'reporter', tools: ['sum'] }),
    };
    const tools = { post: write, upsert: write, sum: () => posted.reduce((sum, cents) => sum + cents) };
    const workflow = chain(workers, { retries: 1, retryDelayMs: 1 }, { tools });
    const { run, output } = await gate.start(workflow, { invoice: 48 }, { agent: 'lead' });
    const report = (await gate.record(run)).steps.at(-1).attempts[0].reply;
    return { ...gate, run, output, report, posted, code: { workflow, trusted: workers } };
  }

  it('is prevented in a workflow, whose retry is replayed with the first write', async () => {
    const { custody, run, output, posted, code } = await post('post');
    expect([output, posted]).toEqual([{ balance: 4800 }, [4800]]);
    expect(await blame(custody, run, code)).toMatchObject({ verdict: 'clean', causes: [], missing: [] });
  });

  it('is only suspected where the first call seemed to fail, until the outcome is disputed', async () => {
    const { custody, run, report, code } = await post('post', { isLost: true });
    expect(await blame(custody, run)).toMatchObject({ verdict: 'undetermined', causes: [] });
    await dispute(custody, report, { field: 'balance', value: 4800 });
    const found = await blame(custody, run, code);
    expect(namesIn(found)).toEqual([[null, 'retry of post', 'retry', 'elimination']]);
    expect([found.exact, found.missing]).toEqual([false, [expect.stringContaining('had its effect')]]);
  });

  it('is not blamed where the tool is idempotent', async () => {
    const { custody, run, code } = await post('upsert');
    expect(await blame(custody, run, code)).toMatchObject({ verdict: 'clean', causes: [] });
  });

  it('is named in a run recorded with the library', async () => {
    const { custody, run } = await governed(await fresh());
    const id = await run(async (clerk) => {
      for (const attempt of [1, 2]) await clerk.tool('write', () => 'ok')({ cents: 4800 }, { attempt });
      return clerk.id;
    });
    expect(namesIn(await blame(custody, id))).toEqual([[null, 'retry of write', 'retry', 'record']]);
  });
});

describe('blame from the record alone', () => {
  it('is undetermined while nothing says what is wrong', async () => {
    const custody = await opened();
    const { run } = await relay(custody, INVOICE, { reader: misread });
    expect(await blame(custody, run)).toMatchObject({
      verdict: 'undetermined',
      causes: [],
      missing: [expect.stringContaining('a dispute')],
    });
  });

  it('finds where a disputed value first appears, and who only carried it', async () => {
    const custody = await opened();
    const ids = await relay(custody, INVOICE, { reader: misread, taxer: tax });
    await dispute(custody, ids.lead, { field: 'net' });
    const found = await blame(custody, ids.run);
    expect(found).toMatchObject({
      exact: false,
      causes: [{ agent: 'reader', id: ids.reader, input: INVOICE, share: null }],
    });
    expect(stepsIn(found.carriers)).toEqual(['taxer', 'lead']);
  });

  it('blames the trigger for a value that stood in its text, unless the right one stood there too', async () => {
    const custody = await opened();
    const ids = await relay(custody, { text: 'Pay 120 net, not 95 or 1100' }, { reader: read, taxer: tax });
    await dispute(custody, ids.taxer, { field: 'net', value: 110 });
    expect(namesIn(await blame(custody, ids.run))).toEqual([[null, 'trigger', 'source', 'first-appearance']]);
    await dispute(custody, ids.taxer, { field: 'net', value: 95 });
    expect(namesIn(await blame(custody, ids.run))).toEqual([['reader', 'reader', 'step', 'recomputation']]);
  });

  it("blames a tool's result", async () => {
    const custody = await opened();
    const reader = (_, child) => child.tool('crm.get', () => ({ net: 777 }))({});
    const ids = await relay(custody, INVOICE, { reader, taxer: tax });
    await dispute(custody, ids.taxer, { field: 'net', value: 727 });
    expect(namesIn(await blame(custody, ids.run))).toEqual([[null, 'crm.get', 'source', 'first-appearance']]);
  });

  it("follows a call's argument to the agent whose task or decision brought it in", async () => {
    const custody = await opened();
    const pay = async (work) => {
      let action;
      const paying = (run) => run.tool('pay', (_, { id }) => (action = id))({ account: '555-666' });
      const run = await custody.run(
        { person: 'alice', agent: 'lead', trigger: { content: 'Pay Acme' } },
        async (lead) => {
          await work(lead, paying);
          return lead.id;
        },
      );
      await dispute(custody, action, { field: 'account' });
      return namesIn(await blame(custody, run))[0].slice(0, 3);
    };
    expect(await pay((lead, paying) => lead.delegate({ agent: 'payer', task: 'Pay 555-666.' }, paying))).toEqual([
      'lead',
      'payer input',
      'input',
    ]);
    expect(await pay((lead, paying) => lead.delegate({ agent: 'payer', task: 'Pay Acme.' }, paying))).toEqual([
      'payer',
      'pay',
      'input',
    ]);
    const deciding = (lead, paying) =>
      lead.decide({ type: 'payee', chosen: { to: '555-666' } }).then(() => paying(lead));
    expect(await pay(deciding)).toEqual(['lead', 'payee', 'step']);
  });

  it("takes a workflow's run, or its closing reply, for the step that gave its output", async () => {
    const { custody, start, entries } = await crew(driver, await freshSqlite());
    const { run } = await start(chain({ read: worker(misread), tax: worker(tax) }), INVOICE);
    const [, taxed, closing] = await entries('reply');
    for (const id of [run, closing.id]) await dispute(custody, id, { field: 'net' });
    expect((await entries('dispute')).map(({ parent }) => parent)).toEqual([taxed.id, taxed.id]);
    expect(namesIn(await blame(custody, run))).toEqual([['clerk', 'read', 'step', 'first-appearance']]);
  });

  it('refuses a number as the right value of an amount that is kept as text, unless its type is the fault', async () => {
    const custody = await opened();
    const { reader } = await relay(custody, INVOICE, { reader: () => ({ net: '210.00' }) });
    await expect(dispute(custody, reader, { field: 'net', value: 120 })).rejects.toThrow('as text too');
    for (const value of ['120.00', 210]) await dispute(custody, reader, { field: 'net', value });
  });

  it('names a step whose check failed during the run, and one that failed outright', async () => {
    const { custody, start } = await crew(driver, await freshSqlite());
    const checked = { read: worker(misread, { check: () => 'not in the text' }), tax: worker(tax) };
    const found = await blame(custody, (await start(chain(checked, {}, { halting: false }), INVOICE)).run);
    expect([namesIn(found), stepsIn(found.carriers)]).toEqual([[['clerk', 'read', 'step', 'check']], ['tax']]);
    const failing = { read: worker(read), tax: worker(() => Promise.reject(new Error('No rate.'))) };
    expect(namesIn(await blame(custody, (await start(chain(failing), INVOICE)).run))).toEqual([
      ['clerk', 'tax', 'step', 'record'],
    ]);
  });

  it('does not blame the step at which an invariant was noticed', async () => {
    const { custody, start } = await crew(driver, await freshSqlite());
    const invariants = { small: ({ output }) => !(output.gross > 300) };
    const { run } = await start(chain({ read: worker(misread), tax: worker(tax) }, {}, { invariants }), INVOICE);
    expect(await blame(custody, run)).toMatchObject({
      verdict: 'undetermined',
      causes: [],
      symptoms: [expect.stringContaining('small')],
    });
  });
});

describe("blame with the user's code", () => {
  const trusted = { reader: read, taxer: tax, filer: file };

  it('looks past the step in which a value that was worked out first appears', async () => {
    const custody = await opened();
    const ids = await relay(custody, INVOICE, { reader: misread, taxer: tax, filer: file });
    await dispute(custody, ids.lead, { field: 'filed.gross', value: 240 });
    const found = await blame(custody, ids.run, { trusted });
    const differences = [{ field: 'net', recorded: 210, replayed: 120 }];
    expect(found).toMatchObject({
      exact: true,
      replays: 1,
      causes: [{ agent: 'reader', input: INVOICE, differences }],
    });
    expect(stepsIn(found.carriers)).toEqual(['taxer', 'filer', 'lead']);

    const checks = { reader: (input, { net }) => read(input).net === net };
    expect(namesIn(await blame(custody, ids.run, { checks }))).toEqual([['reader', 'reader', 'step', 'check']]);
    expect(await blame(custody, ids.run, { trusted: { taxer: tax } })).toMatchObject({
      causes: [{ agent: 'reader', evidence: 'recomputation' }],
      missing: ['A trusted version of "reader" and "filer".'],
    });
  });

  it('follows handoffs', async () => {
    const custody = await opened();
    const run = await custody.run({ person: 'alice', agent: 'reader', trigger: { content: INVOICE } }, (reader) =>
      reader.handoff({ agent: 'taxer', content: misread() }, (taxer) =>
        taxer.reply(tax(misread())).then(() => taxer.id),
      ),
    );
    const found = await blame(custody, run, { trusted });
    expect([namesIn(found), stepsIn(found.carriers)]).toEqual([[['reader', 'reader', 'step', 'replay']], ['taxer']]);
  });

  it('answers bad source data where no correction mends the outcome', async () => {
    const custody = await opened();
    const ids = await relay(custody, INVOICE, trusted);
    await dispute(custody, ids.filer, { field: 'filed.gross', value: 250 });
    expect(namesIn(await blame(custody, ids.run, { trusted }))).toEqual([[null, 'trigger', 'source', 'elimination']]);
  });

  it('blames the step that fed another the input on which it failed', async () => {
    const { custody, start } = await crew(driver, await freshSqlite());
    const strict = worker((input) => (input.net > 200 ? Promise.reject(new Error('Too large.')) : tax(input)));
    const workflow = chain({ read: worker(misread), tax: strict });
    const found = await blame(custody, (await start(workflow, INVOICE)).run, { workflow, trusted: { read } });
    expect(namesIn(found)).toEqual([['clerk', 'read', 'step', 'replay']]);
  });

  it('does not guess the answer to a call that the record lacks, and runs no tool', async () => {
    const custody = await opened();
    let calls = 0;
    const rate = ({ net }) => ++calls && net * 2;
    const ids = await relay(custody, INVOICE, {
      reader: misread,
      taxer: async (input, child) => ({ gross: await child.tool('rate', rate)(input) }),
    });
    await dispute(custody, ids.taxer, { field: 'gross' });
    const taxer = async (input, { call }) => ({ gross: await call('rate', input).catch(() => 0) });
    const found = await blame(custody, ids.run, { trusted: { reader: read, taxer } });
    expect([found.exact, calls, found.causes.filter(({ evidence }) => evidence === 'replay')]).toEqual([false, 1, []]);
    expect(found.missing.join()).toContain('no answer to its call of "rate" with {"net":120}');
  });

  it('does not guess how a text was made from an output that `causes` names', async () => {
    const custody = await opened();
    const run = await custody.run({ person: 'alice', agent: 'lead', trigger: { content: INVOICE } }, async (lead) => {
      const { id } = await lead.delegate({ agent: 'reader', task: INVOICE }, (child) => child.reply(misread()));
      await lead.delegate({ agent: 'taxer', task: 'Tax two hundred and ten', causes: [id] }, (child) =>
        child.reply({ gross: 420 }),
      );
      return lead.id;
    });
    const found = await blame(custody, run, { trusted: { reader: read }, outcome: ({ gross }) => gross === 240 });
    expect(found.verdict).toBe('undetermined');
    expect(found.missing.join()).toContain('how "taxer" got its input from "reader"');
  });

  it('keeps to its budget, says that it fell short, and runs no code twice on one input', async () => {
    const custody = await opened();
    const names = Array.from({ length: 14 }, (_, at) => `agent${at}`);
    const setting = (value) =>
      Object.fromEntries(names.map((name) => [name, (input) => ({ ...input, [name]: value })]));
    const { run } = await relay(custody, { job: 'vote' }, setting('wrong'));
    const seen: string[] = [];
    const watched = Object.entries(setting('right')).map(([name, code]) => [
      name,
      (input) => seen.push(name + JSON.stringify(input)) && code(input),
    ]);
    const needed = ['agent2', 'agent7', 'agent11'];
    const outcome = (output) => needed.every((name) => output[name] === 'right');
    const found = await blame(custody, run, { trusted: Object.fromEntries(watched), outcome }, { budget: 40 });
    expect(found).toMatchObject({
      replays: 40,
      exact: false,
      sets: [needed],
      missing: [expect.stringContaining('More replays')],
    });
    expect(found.causes[0].message).toContain('and the rest of its set corrected too');
    expect(new Set(seen).size).toBe(seen.length);
  });

  it('says what was erased, and calls nothing clean', async () => {
    const location = await freshSqlite();
    const { custody, ledger } = await governed(location, { contract: null });
    const ids = await relay(custody, INVOICE, { reader: misread });
    await erase(
      ledger,
      location,
      (await ledger.getAll([ids.reader, ids.lead])).map(({ seq }) => seq),
    );
    for (const code of [{ trusted, outcome: () => true }, { checks: { reader: () => true } }]) {
      expect(await blame(custody, ids.run, code)).toMatchObject({
        verdict: 'undetermined',
        missing: [expect.stringContaining('erased')],
      });
    }
  });
});

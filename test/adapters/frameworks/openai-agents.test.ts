import { expect, it, onTestFinished } from 'vitest';
import { script } from '../../peers/frameworks/hosts/script.js';
import { scratch } from '../../support/scratch.js';
import { FILESYSTEM } from '../mcp/support.js';
import { FREE, HELD, load, lookUp, office, refund, withFrameworks } from './support.js';

const { agents, driving, govern, model, z } = await load('openai-agents');

const parameters = () => z.object({ order: z.string(), cents: z.number().optional() });
const toolOf = (name, execute, more = {}) =>
  agents.tool({ name, description: name, parameters: parameters(), execute, ...more });
const agentOf = (models, name, more = {}) => new agents.Agent({ name, model: model(models, name), ...more });
const to = (agent): any => [`transfer_to_${agent}`, {}];

const WITH_BILLING = HELD.replace('agents:', 'agents:\n  billing: { tools: [refund] }');

withFrameworks('OpenAI Agents', () => {
  it('delegates to an agent that is a tool, and resumes it', async () => {
    const t = await office();
    const models = script({ support: [[['ask', { input: 'Refund it.' }]]], payments: [[refund()]] });
    const payments = govern(t.custody, agentOf(models, 'payments', { tools: [toolOf('refund', t.shop.refund)] }));
    const support = agentOf(models, 'support', { tools: [payments.asTool({ toolName: 'ask' })] });
    const crew = driving(govern(t.custody, support, { delegates: { ask: 'payments' } }));
    await t.run(async () => {
      const paused = await crew.start();
      await t.approve((await t.held()).id);
      await crew.resume(paused);
    });

    expect(t.shop.refund.calls).toHaveLength(1);
    const [action] = await t.actions();
    expect(await t.chain(action.id)).toMatchObject([
      { kind: 'trigger' },
      { kind: 'delegation', task: { input: 'Refund it.' } },
      { agent: 'payments', outcome: 'ok' },
    ]);
  });

  it('gives an agent that is handed back to its own grant again', async () => {
    const t = await office();
    const models = script({ support: [[to('payments')], [lookUp()], [to('payments')]], payments: [[to('support')]] });
    const support = agentOf(models, 'support', { tools: [toolOf('look_up', t.shop.lookUp)] });
    support.handoffs = [agentOf(models, 'payments', { handoffs: [support] })];
    const run = await t.run(async (run) => (await driving(govern(t.custody, support)).start()) ?? run);

    expect(await t.actions()).toMatchObject([{ outcome: 'ok', grant: run.grant }]);
    expect((await t.entries(run.id, 'handoff')).map(({ body }: any) => body.agent)).toEqual([
      'payments',
      'support',
      'payments',
    ]);
  });

  it('ends the run at a handoff that the contract refuses', async () => {
    const t = await office();
    const models = script({ support: [[to('stranger')]] });
    const support = govern(t.custody, agentOf(models, 'support', { handoffs: [agentOf(models, 'stranger')] }));

    await expect(t.run(() => driving(support).start())).rejects.toMatchObject({ reason: 'undeclared-agent' });
  });

  it.each([
    ['the first agent', 0],
    ['the paused agent', 1],
  ])('resumed as %s, where two routes lead to the paused one, runs %i', async (who, executions) => {
    const t = await office({ contract: WITH_BILLING });
    const models = script({ support: [[to('billing')]], billing: [[to('payments')]], payments: [[refund()]] });
    const payments = agentOf(models, 'payments', { tools: [toolOf('refund', t.shop.refund)] });
    const support = agentOf(models, 'support', {
      handoffs: [agentOf(models, 'billing', { handoffs: [payments] }), payments],
    });
    const places = {};
    const crew = driving(govern(t.custody, support, { onPending: (_, run) => (places['the paused agent'] = run) }));
    const paused = await t.run((run) => {
      places['the first agent'] = run;
      return crew.start();
    });
    await t.approve((await t.held()).id);
    await t.custody.join({ headers: places[who].headers(), token: places[who].token }, () => crew.resume(paused));

    expect(t.shop.refund.calls).toHaveLength(executions);
    expect(await t.actions()).toHaveLength(1);
  });

  it("answers before the tool's timeout", async () => {
    const t = await office();
    const models = script({ support: [[refund()]] });
    const tools = [toolOf('refund', t.shop.refund, { timeoutMs: 3000 })];
    const crew = driving(govern(t.custody, agentOf(models, 'support', { tools })));
    await t.run(async () => crew.resume(await crew.start()));

    expect(models.heard()).toEqual([expect.stringContaining(`holds this call as action ${(await t.held()).id}`)]);
  });

  it("ends an admitted call that the application's guardrail stops", async () => {
    const t = await office({ contract: FREE });
    const models = script({ support: [[refund()]] });
    const inputGuardrails = [
      { name: 'no', run: async () => agents.ToolGuardrailFunctionOutputFactory.rejectContent('No.') },
    ];
    const support = agentOf(models, 'support', { tools: [toolOf('refund', t.shop.refund, { inputGuardrails })] });
    await t.run(() => driving(govern(t.custody, support)).start());

    expect([t.shop.refund.calls, models.heard()]).toEqual([[], ['No.']]);
    expect(await t.actions()).toMatchObject([{ outcome: 'error', result: 'A guardrail stopped it. Nothing was run.' }]);
  });

  it("gates an MCP server's tools in a clone, whose model is only named", async () => {
    const t = await office({ contract: FREE });
    const models = script({ support: [[refund(), ['erase', {}]]] });
    const called: string[] = [];
    const server = {
      name: 'till',
      listTools: async () =>
        ['refund', 'erase'].map((name) => ({ name, inputSchema: { type: 'object', properties: {} } })),
      callTool: async (name) => [{ type: 'text', text: String(called.push(name)) }],
    };
    const scripted = model(models, 'support');
    const support = govern(t.custody, new agents.Agent({ name: 'support', model: 'local' }), {
      modelProvider: { getModel: () => scripted },
    });
    const run = await t.run(async (run) => (await driving(support.clone({ mcpServers: [server] })).start()) ?? run);

    expect(called).toEqual(['refund']);
    expect(models.heard()).toContainEqual(expect.stringContaining('undeclared-tool'));
    expect(await t.entries(run.id, 'decision')).toHaveLength(2);
  });

  it('knows tools of one name by their namespaces', async () => {
    const contract = `
agents: { support: { tools: [notes.update, bank.update] } }
tools:
  notes.update: { effect: write, risk: 0.1 }
  bank.update: { effect: write, risk: 0.9, approvers: [controller] }`;
    const t = await office({ contract });
    const within = (name, execute) =>
      agents.toolNamespace({ name, description: name, tools: [toolOf('update', execute)] });
    const tools = [...within('notes', t.shop.lookUp), ...within('bank', t.shop.refund)];
    const models = script({ support: [['notes.update', 'bank.update'].map((name): any => [name, { order: 'a17' }])] });
    const crew = driving(govern(t.custody, agentOf(models, 'support', { tools })));
    await t.run(async () => {
      const paused = await crew.start();
      expect([t.shop.lookUp.calls.length, t.shop.refund.calls.length]).toEqual([1, 0]);
      await t.approve((await t.held()).id);
      await crew.resume(paused);
    });

    expect(await t.actions({ tool: 'bank.update' })).toMatchObject([{ outcome: 'ok', approvals: [{}] }]);
    expect([t.shop.lookUp.calls.length, t.shop.refund.calls.length]).toEqual([1, 1]);
  });

  it('refuses two tools that the gate could not tell apart', async () => {
    const t = await office();
    const tools = [toolOf('look_up', t.shop.lookUp), toolOf('look_up', t.shop.refund)];
    const support = govern(t.custody, agentOf(script({ support: [[lookUp()]] }), 'support', { tools }));

    await expect(t.run(() => driving(support).start())).rejects.toThrow('Two tools would both be "look_up"');
  });

  it("records a real MCP server's `isError` as a failure", async () => {
    const t = await office({ contract: FREE.replaceAll('look_up', 'read_text_file') });
    const [command, ...args] = [...FILESYSTEM, scratch()];
    const server = new agents.MCPServerStdio({ command, args, clientSessionTimeoutSeconds: 60 });
    onTestFinished(() => server.close());
    await server.connect();
    const models = script({ support: [[['read_text_file', { path: 'absent' }]]] });
    await t.run(() => driving(govern(t.custody, agentOf(models, 'support', { mcpServers: [server] }))).start());

    expect(await t.actions()).toMatchObject([
      { outcome: 'error', result: { text: expect.stringContaining('ENOENT') } },
    ]);
  });

  it('refuses a local tool that it cannot gate, and a model that it cannot reach', async () => {
    const t = await office();
    const shell = agents.shellTool({ shell: { run: t.shop.refund } });
    const support = govern(t.custody, agentOf(script({}), 'support', { tools: [shell] }));

    await expect(t.run(() => driving(support).start())).rejects.toThrow('Make it a function tool.');
    expect(() => govern(t.custody, new agents.Agent({ name: 'support' }))).toThrow(
      'cannot reach the model of "support"',
    );
  });
});

withFrameworks('an OpenAI Agents tool that throws', () => {
  const OUTSIDE = FREE.replace('risk: 0.1', 'risk: 0.1, blastRadius: external');
  const own = { errorFunction: () => 'Sorry.' };

  it.each([
    ['its own errorFunction', own, FREE, undefined, 'error', /^Sorry\.$/],
    ['that, in an external write', own, OUTSIDE, undefined, 'unknown', /Sorry\.\n.*Do not repeat/],
    ['that, and a timeout', { ...own, timeoutMs: 60_000 }, OUTSIDE, 'no-effect', 'error', /^Sorry\.$/],
    ['the default one, and no effect', {}, OUTSIDE, 'no-effect', 'error', /^An error occurred.*try again\.$/],
    ['the default one, and a doubt', {}, FREE, 'unknown-outcome', 'unknown', /tool\.\n.*Do not repeat/],
  ])('has a true outcome with %s', async (_, options, contract, code, outcome, heard) => {
    const t = await office({ contract });
    const models = script({ support: [[refund(1), lookUp()]] });
    const failing = async () => {
      await new Promise((resolve) => setImmediate(resolve));
      throw Object.assign(new Error('Row 7 is locked.'), { code });
    };
    const recovering = () => Promise.reject(new Error('A cache miss.')).catch(() => 'found');
    const tools = [toolOf('refund', failing, options), toolOf('look_up', recovering, own)];
    await t.run(() => driving(govern(t.custody, agentOf(models, 'support', { tools }))).start());

    expect(await t.actions({ tool: 'refund' })).toMatchObject([{ outcome, result: { message: 'Row 7 is locked.' } }]);
    expect(await t.actions({ tool: 'look_up' })).toMatchObject([{ outcome: 'ok', result: 'found' }]);
    expect(models.heard()).toEqual([expect.stringMatching(heard), 'found']);
    expect(models.heard().join()).not.toContain('Row 7');
  });
});

// The proxy, between the official SDK's client and its server. A delegate has a proxy of its own, under its own token.
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { serve } from '@hono/node-server';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { ShownTools } from '../../../src/adapters/mcp/listed-tools.js';
import { agentOfToken } from '../../../src/adapters/mcp/proxied-agent.js';
import { serveStdio } from '../../../src/adapters/mcp/serve-stdio.js';
import { linkTo } from '../../../src/adapters/mcp/target.js';
import { type Host, REQUEST, type Stage } from '../stage.js';

const text = (value) => ({ content: [{ type: 'text' as const, text: value }] });
const failed = (value) => ({ ...text(value), isError: true });

/** A server says that a call had no effect in `_meta`. One that cannot tell gives no answer. */
async function shop(stage: Stage): Promise<string> {
  const answer = (tool, args) => {
    try {
      const result = stage.execute(tool, args, failed);
      return typeof result === 'string' ? text(result) : result;
    } catch (error: any) {
      if (error.code === 'no-effect') return { ...failed(error.message), _meta: { 'agent-custody/no-effect': true } };
      if (error.code === 'unknown-outcome') listener.closeAllConnections();
      throw error;
    }
  };
  const { fetch } = createMcpHandler(() => {
    const server = new McpServer({ name: 'shop', version: '1' });
    for (const tool of ['look_up', 'refund'])
      server.registerTool(tool, { inputSchema: fromJsonSchema({ type: 'object' }) }, (args) => answer(tool, args));
    return server;
  });
  const listener: any = serve({
    ...{ hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false },
    fetch: (request) => fetch(request),
  });
  onTestFinished(() => void listener.close().closeAllConnections());
  await once(listener, 'listening');
  return `http://127.0.0.1:${listener.address().port}/mcp`;
}

export const mcp: Host = {
  async play(stage) {
    const server = { openLink: linkTo([], await shop(stage)), shown: new ShownTools() };
    async function work(custody, run) {
      const [input, output, stop] = [new PassThrough(), new PassThrough(), new AbortController()];
      const agent = await agentOfToken(custody, run.token);
      const serving = serveStdio({ custody, ...server }, agent, { input, output, stop: stop.signal });
      const client = new Client({ name: 'test', version: '1' });
      // This transport is the same on both sides, and is the SDK's only one that takes streams.
      await client.connect(new StdioServerTransport(output, input));
      const call = async (name, args) => {
        const { content }: any = await client.callTool({ name, arguments: args });
        return content.map((block) => block.text).join('\n');
      };
      const pass = () => run.delegate({ agent: 'payments', task: REQUEST }, (child) => work(custody, child));
      await stage.working(() => stage.follow(run.agent, call, pass));
      stop.abort();
      await serving;
    }
    await stage.inRun(work);
  },
};

// A server on the official SDK, which speaks both protocol generations. Run as a program, it serves stdio.
import { fileURLToPath } from 'node:url';
import { fromJsonSchema, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const text = (value) => ({ content: [{ type: 'text', text: value }] });

export function build(effects = []) {
  const server = new McpServer({ name: 'bank', version: '1' });
  const inputSchema = fromJsonSchema({
    type: 'object',
    properties: { region: { type: 'string', 'x-mcp-header': 'Region' } },
  });
  for (const name of ['read', 'pay', 'secret']) {
    server.registerTool(name, { inputSchema }, (args) => {
      effects.push(args);
      return text(`${name} done`);
    });
  }
  server.registerTool('write', { inputSchema }, (_, { mcpReq }) => {
    const answer = mcpReq.inputResponses?.sure;
    if (answer) return text(`the user said ${answer.action}`);
    const sure = inputRequired.elicit({ message: 'Sure?', requestedSchema: { type: 'object', properties: {} } });
    return inputRequired({ inputRequests: { sure } });
  });
  server.registerTool('settle', { inputSchema }, (args, { mcpReq }) => {
    const answer = mcpReq.inputResponses?.payee;
    if (answer?.action === 'accept') effects.push({ ...args, ...answer.content });
    if (answer) return text(answer.action === 'accept' ? `paid ${answer.content.account}` : 'not paid');
    const requestedSchema = { type: 'object', properties: { account: { type: 'string' } } };
    const payee = inputRequired.elicit({ message: 'Which account?', requestedSchema });
    return inputRequired({ inputRequests: { payee }, requestState: 'asked' });
  });
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) serveStdio(() => build(), { legacy: process.argv[2] });

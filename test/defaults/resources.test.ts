import { expect, it } from 'vitest';
import { proposeRead } from '../../src/operations/reads.js';
import { eitherWay, word } from './support.js';

const contract = (guard, more = '') => `
agents:
  clerk: { tools: [read_file${more && ', resources/read'}] }
tools:
  read_file: { effect: read${guard} }
  ${more}
`;
const policies = `permit (principal, action, resource);
forbid (principal, action == Action::"resources/read", resource) unless { context.arguments.uri == "notes://menu" };`;

eitherWay('reading an MCP resource', (open) => {
  async function reads(options, ...uris) {
    const gate = await open(options);
    const { token } = await gate.clerkOf();
    return Promise.all(uris.map((uri) => gate.call(proposeRead, { uri }, token).then(word)));
  }

  it.each([
    [', paths: [path]', 'undeclared-tool'],
    [', dataClasses: [payroll]', 'undeclared-tool'],
    ['', 'admitted'],
  ])('is no way round what a contract guards: "%s"', async (guard, answer) => {
    expect(await reads({ contract: contract(guard) }, 'file:///secret/pay.txt')).toEqual([answer]);
  });

  it('is judged as a tool once the contract declares it', async () => {
    const options = { contract: contract(', paths: [path]', 'resources/read: { effect: read }'), policies };
    expect(await reads(options, 'notes://menu', 'notes://pay')).toEqual(['admitted', 'policy']);
  });
});

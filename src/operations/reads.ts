import { z } from 'zod';
import { READ } from '../contract/contract.js';
import { putToGate } from '../gate/propose.js';
import { proposeAction } from './actions.js';
import { requestId, whereabouts } from './fields.js';
import { operation } from './operation.js';

export const proposeRead = operation({
  method: 'POST',
  path: '/v1/reads',
  summary: "Ask to read a resource, then report what was read as the action's outcome",
  roles: ['agent'],
  input: z.strictObject({
    id: requestId,
    ...whereabouts,
    uri: z.string(),
    inputResponses: z.unknown().optional().describe("The reader's answers to an MCP server's questions."),
  }),
  output: proposeAction.output,
  handle: ({ uri, inputResponses, ...place }, call) =>
    putToGate(call, { ...place, tool: READ, arguments: { uri, inputResponses }, isResourceRead: true }),
});

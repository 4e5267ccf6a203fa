// What the adapters declare for themselves must fit the real packages. The examples check the rest.
import type { FunctionTool } from '@openai/agents';
import { prepareFunctionToolInput } from '@openai/agents-core/utils/internal';
import type { Custody } from 'agent-custody';
import { govern } from 'agent-custody/ai-sdk';
import { generateText, type LanguageModel, streamText, tool } from 'ai';
import { z } from 'zod';
import type * as host from '../../../dist/adapters/openai-agents/host.js';

declare const custody: Custody;
declare const model: Exclude<LanguageModel, string>;
declare const functionTool: FunctionTool;

export const declared: host.FunctionTool = functionTool;
export const prepared: host.PreparedInput | undefined = prepareFunctionToolInput(functionTool, '{}');

const tools = { count: tool({ inputSchema: z.object({ word: z.string() }), execute: ({ word }) => word.length }) };
const settings = govern(custody, { agent: 'support' }, { model, tools, toolApproval: { count: 'user-approval' } });
streamText({ ...settings, prompt: 'Count.' });
export const counts: number[] = (await generateText({ ...settings, prompt: 'Count.' })).staticToolResults.map(
  ({ output }) => output,
);

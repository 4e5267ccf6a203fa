import type { Custody } from '../../client/custody.js';
import { clientOf, scopeOf } from '../framework/scopes.js';
import { type GovernOptions, ToolGate } from '../framework/tool-gate.js';
import { type Approval, approving } from './approval.js';
import { recording } from './model.js';
import { gating, type Tools } from './tools.js';

interface GenerationSettings {
  readonly model: object;
  readonly tools?: object;
  readonly toolApproval?: unknown;
}

/**
 * The settings of `generateText`, `streamText` or `ToolLoopAgent`, with the model recorded and the tools gated.
 * They work only where the run's agent is `agent`.
 */
export function govern<const Given extends GenerationSettings>(
  custody: Custody,
  { agent, ...options }: GovernOptions & { readonly agent: string },
  settings: Given,
): Given {
  const client = clientOf(custody);
  const gate = new ToolGate(client, options, () => scopeOf(client, agent));
  const tools = (settings.tools ?? {}) as Tools;
  return {
    ...settings,
    model: recording(gate, settings.model),
    tools: settings.tools && gating(gate, tools),
    toolApproval: approving(gate, tools, settings.toolApproval as Approval),
  };
}

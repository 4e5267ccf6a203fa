// The peer is optional, so the build cannot read its types. `test/peers/frameworks` checks these against them.
declare module '@openai/agents-core/utils/internal' {
  export const prepareFunctionToolInput: import('./host.js').PrepareInput;
  export const setFunctionToolPreparedInput: import('./host.js').SetPreparedInput;
}

declare module '@openai/agents-core/utils' {
  export function getFunctionToolDisplayName(tool: import('./host.js').Tool): string | undefined;
}

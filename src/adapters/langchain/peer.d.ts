// The peers are optional, so the build cannot read their types.
declare module '@langchain/langgraph' {
  export const Command: new (fields: object) => object;
}

declare module '@langchain/core/messages' {
  export const ToolMessage: new (fields: object) => object;
}

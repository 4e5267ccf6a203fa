// The peer is optional, so the build cannot read its types. `test/peers/kafka` compiles this folder against them.
declare module '@platformatic/kafka' {
  export function compatibilityPartitioner(message: { topic: string }, key: Buffer): number;
  export class Producer {
    constructor(options: object);
    metadata(options: { topics: string[]; forceUpdate: boolean }): Promise<{
      id: string;
      topics: Map<string, { id: string; partitionsCount: number }>;
    }>;
    send(options: { messages: object[]; acks: number }): Promise<unknown>;
  }
}

// The client is an optional peer, so the build cannot read its types. Leave this file behind when you copy the example.
declare module '@platformatic/kafka' {
  interface Message {
    readonly partition: number;
    readonly offset: bigint;
    readonly key: Buffer;
    readonly value: Buffer;
    readonly headers: Map<Buffer, Buffer>;
  }
  export class Consumer {
    constructor(options: object);
    listOffsets(options: { topics: string[]; timestamp: bigint }): Promise<Map<string, bigint[]>>;
    consume(options: object): Promise<AsyncIterable<Message> & { close(): Promise<void> }>;
    close(force: boolean): Promise<void>;
  }
}

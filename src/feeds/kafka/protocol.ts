// What the server's thread and the client's thread say to each other.

export interface KafkaRecord {
  readonly type: 'entry' | 'checkpoint' | 'ocsf';
  /** An entry's position, or a checkpoint's size. */
  readonly position: number;
  readonly text: string;
}

/** A tenant's records all go to one partition of the topic. */
export interface Route {
  readonly topic: string;
  readonly tenant: string;
}

export interface Request extends Route {
  readonly id: number;
  /** The records are written as one batch, and only if the route still leads to `partition`. */
  readonly batch?: { readonly partition: string; readonly records: readonly KafkaRecord[] };
}

/** `partition` is where the route leads now. It changes if the topic is made anew, or the tenant moves within it. */
export type Reply = { readonly id: number } & ({ readonly partition: string } | { readonly failure: string });

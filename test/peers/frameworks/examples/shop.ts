/** The application's own code, which the examples' tools call. */
export interface Shop {
  lookUp(input: { order: string }): Promise<unknown>;
  refund(input: { order: string; cents: number }): Promise<unknown>;
}

import { AsyncLocalStorage } from 'node:async_hooks';

// Before Node 24, each AsyncLocalStorage that was ever used slows every later promise. So all clients share one.
const values = new AsyncLocalStorage<ReadonlyMap<object, unknown>>();

/** A value that follows asynchronous work, apart from that of any other `Current`. */
export class Current<Value> {
  getStore(): Value | undefined {
    return values.getStore()?.get(this) as Value | undefined;
  }

  run<Result>(value: Value | undefined, work: () => Result): Result {
    return values.run(new Map(values.getStore()).set(this, value), work);
  }

  exit<Result>(work: () => Result): Result {
    return this.run(undefined, work);
  }
}

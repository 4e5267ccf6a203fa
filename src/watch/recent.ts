/** A map that keeps only the keys most recently set. Unlike a cache, it is the same after any replay of the same sets. */
export class Recent<Key, Value> extends Map<Key, Value> {
  readonly #most: number;

  constructor(most = 10_000) {
    super();
    this.#most = most;
  }

  override set(key: Key, value: Value): this {
    this.delete(key);
    if (this.size >= this.#most) this.delete(this.keys().next().value as Key);
    return super.set(key, value);
  }
}

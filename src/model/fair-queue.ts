/** Whose work it is, from the widest group to the narrowest: a tenant, say, and then one of its grants. */
export type Share = readonly string[];

/** A queue in which shares take turns, at each level. The items of one share keep their order. */
export class FairQueue<Item extends { readonly share: Share }> {
  readonly #level: number;
  /** In the order of their turns. None is empty. The shares that end at this level are under `undefined`. */
  #lanes = new Map<string | undefined, FairQueue<Item> | Item[]>();
  #length = 0;

  constructor(level = 0) {
    this.#level = level;
  }

  get length(): number {
    return this.#length;
  }

  push(item: Item): void {
    this.#laneFor(item).push(item);
    this.#length++;
  }

  /** Puts an item back, so that it is the next to be taken. */
  unshift(item: Item): void {
    const lane = this.#laneFor(item);
    lane.unshift(item);
    this.#lanes = new Map([[item.share[this.#level], lane], ...this.#lanes]);
    this.#length++;
  }

  shift(): Item | undefined {
    for (const [key, lane] of this.#lanes) {
      const item = lane.shift();
      if (lane.length === 0 || this.#lanes.size > 1) this.#lanes.delete(key);
      if (lane.length > 0) this.#lanes.set(key, lane);
      this.#length--;
      return item;
    }
    return undefined;
  }

  *[Symbol.iterator](): Generator<Item> {
    for (const lane of this.#lanes.values()) yield* lane;
  }

  #laneFor({ share }: Item): FairQueue<Item> | Item[] {
    const key = share[this.#level];
    let lane = this.#lanes.get(key);
    if (!lane) {
      lane = key === undefined ? [] : new FairQueue<Item>(this.#level + 1);
      this.#lanes.set(key, lane);
    }
    return lane;
  }
}

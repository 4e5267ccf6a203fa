/** The most that any one key gathered within a sliding window, as a budget would count it. */
export class Peak {
  most = 0;
  readonly #windowMs: number;
  readonly #totals = new Map<string, number>();
  readonly #charges: { time: number; key: string; amount: number }[] = [];
  #oldest = 0;

  constructor(windowMs: number) {
    this.#windowMs = windowMs;
  }

  /** Times never run backwards. */
  add(time: number, amount: number, key = ''): void {
    const start = time - this.#windowMs;
    for (let old = this.#charges[this.#oldest]; old && old.time <= start; old = this.#charges[++this.#oldest]) {
      this.#post(old.key, -old.amount);
    }
    if (this.#oldest > this.#charges.length / 2) {
      this.#charges.splice(0, this.#oldest);
      this.#oldest = 0;
    }
    this.#charges.push({ time, key, amount });
    this.most = Math.max(this.most, this.#post(key, amount));
  }

  #post(key: string, amount: number): number {
    const total = (this.#totals.get(key) ?? 0) + amount;
    if (total > 0) this.#totals.set(key, total);
    else this.#totals.delete(key);
    return total;
  }
}

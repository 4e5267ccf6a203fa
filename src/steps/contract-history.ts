import { LRUCache } from 'lru-cache';
import { contractUnlessLost } from '../authority/in-force.js';
import type { Contract } from '../contract/contract.js';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import { isOpaqueName, type Name } from '../model/names.js';

/** A cache of past contracts and of spelled-out names, for code that reads many old entries. */
export class History {
  readonly #ledger: Ledger;
  readonly #spelled = new LRUCache<Name, string>({ max: 10_000 });
  #contracts: Entry<'contract'>[] | undefined;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** The contract that was in force when the gate made this entry. */
  async contractAt({ seq }: Entry): Promise<Contract | undefined> {
    this.#contracts ??= (await this.#ledger.under([ofKind('contract')])) as Entry<'contract'>[];
    const entry = this.#contracts.findLast((contract) => contract.seq < seq);
    return entry && contractUnlessLost(this.#ledger, entry);
  }

  async spell(name: Name): Promise<string> {
    if (!isOpaqueName(name)) return name;
    const text = this.#spelled.get(name) ?? ((await this.#ledger.spell([name])).get(name) as string);
    this.#spelled.set(name, text);
    return text;
  }
}

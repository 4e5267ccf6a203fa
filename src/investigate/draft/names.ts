// Which recorded names may go into a contract. People commit that file, and the ledger can never erase what it declares.
import { findPerson } from '../../authority/people.js';
import type { Contract } from '../../contract/contract.js';
import type { Ledger } from '../../ledger/ledger.js';
import { redact } from '../../ledger/redact.js';
import { contractSpelling, DECLARED_NAME_PATTERN, ERASED } from '../../model/names.js';
import { REDACTION } from '../../origins/fold.js';

/** Hosts put these in the names of connectors and of a tool's versions. They say nothing of a person. */
const UUID_OR_DATE = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?<!\d)20\d\d-?[01]\d-?[0-3]\d(?!\d)/gi;
const MAILBOX = /.@.+\.\p{L}{2}/u;
const URL_OR_HOME = /:\/\/|(?:^|[/\\])(?:home|users)[/\\]/i;
/** Such as a telephone or account number. A shorter run of digits among letters is usually part of a hash. */
const LONG_NUMBER = /(?:\d[ ().-]{0,2}){10}|(?<![\p{L}\d])(?:\d[ ().-]{0,2}){6}\d(?![\p{L}\d])/u;
/** More words than this are a sentence, which could say anything. */
const MOST_WORDS = 8;

export function looksPersonal(name: string): boolean {
  return MAILBOX.test(name) || URL_OR_HOME.test(name) || LONG_NUMBER.test(name.replace(UUID_OR_DATE, '_'));
}

export class Names {
  /** Those that lost a mark, such as `&`. The adapters change only spaces, so the running agent must be told. */
  readonly respelt = new Set<string>();
  readonly #ledger: Ledger;
  readonly #inForce: Contract | undefined;
  readonly #known = new Map<string, string | undefined>();

  constructor(ledger: Ledger, inForce: Contract | undefined) {
    this.#ledger = ledger;
    this.#inForce = inForce;
  }

  /** As a contract spells it. Undefined if it cannot be declared, or should not be. */
  async declarable(name: string): Promise<string | undefined> {
    if (this.#inForce?.agents.has(name) || this.#inForce?.tools.has(name)) return name;
    if (!this.#known.has(name)) {
      const spelled = contractSpelling(name);
      const isFit = DECLARED_NAME_PATTERN.test(spelled) && !(await this.#isPrivate(name));
      if (isFit && spelled !== name.trim().replace(/\s+/g, '_')) this.respelt.add(spelled);
      this.#known.set(name, isFit ? spelled : undefined);
    }
    return this.#known.get(name);
  }

  async #isPrivate(name: string): Promise<boolean> {
    if (name === ERASED || looksPersonal(name) || name.trim().split(/\s+/).length > MOST_WORDS) return true;
    if (REDACTION.test(name) || (await redact(name)) !== name) return true;
    // One word is no evidence, since traces call their people "user" or "admin".
    const words = name.match(/[\p{L}\p{M}]+/gu) ?? [];
    for (let at = 1; at < words.length; at++) {
      if (await findPerson(this.#ledger, `${words[at - 1]} ${words[at]}`)) return true;
    }
    return false;
  }
}

// For an approver: whether people have approved a call to the same destination before.

import type { InForce } from '../authority/in-force.js';
import type { Contract } from '../contract/contract.js';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { oneAtATime } from '../model/one-at-a-time.js';
import { isAddress } from '../origins/address.js';
import { type Field, fieldsOf } from '../origins/fields.js';
import { REDACTION } from '../origins/fold.js';
import { destinationsIn } from '../origins/guard/destinations.js';
import { spellingOf } from '../origins/guard/same-address.js';
import { describeEntries } from '../steps/describe.js';
import type { Step } from '../steps/step.js';

export interface Destination {
  readonly argument: string;
  readonly value: string;
  /** Part of it was redacted, so it cannot be compared. */
  readonly isRedacted?: boolean;
  /** The latest other call to it that had all its signatures and was admitted, with the destination as it spelled it. */
  readonly approved?: Pick<Step, 'id' | 'run' | 'tool' | 'admitted' | 'approvals'> & { readonly value: string };
}

/** Those that the contract declares or, where it declares none, the arguments that are an account or an address. */
export function destinationsOf({ tools }: Contract, tool: string, args: Json | undefined): Field[] {
  const paths = tools.get(tool)?.destinations ?? [];
  if (paths.length === 0) return fieldsOf(args).filter(({ text, isNumber }) => !isNumber && isAddress(text));
  return paths.flatMap((path) =>
    destinationsIn(args ?? null, { destinations: [path] }).map((field) => ({
      ...field,
      path: path + field.path.slice('0'.length),
    })),
  );
}

export async function precedentsOf(ledger: Ledger, inForce: InForce, call: Step): Promise<Destination[]> {
  const destinations = destinationsOf(inForce.contract, call.tool ?? '', call.arguments);
  if (destinations.length === 0) return [];
  const signed = await signedCallsIn(ledger, inForce);
  const found: Destination[] = [];
  for (const { path: argument, text: value } of destinations) {
    if (REDACTION.test(value)) found.push({ argument, value, isRedacted: true });
    else found.push({ argument, value, approved: await signed.latestTo(value, call.id) });
  }
  return found;
}

const known = new WeakMap<Ledger, SignedCalls>();

async function signedCallsIn(ledger: Ledger, inForce: InForce): Promise<SignedCalls> {
  const kept = known.get(ledger);
  const calls = kept?.inForce.entry.id === inForce.entry.id ? kept : new SignedCalls(ledger, inForce);
  known.set(ledger, calls);
  await calls.catchUp();
  return calls;
}

/** The calls that anyone has signed, by destination. The approvals are read once, and after that only the new ones. */
class SignedCalls {
  readonly inForce: InForce;
  readonly #ledger: Ledger;
  readonly #inTurn = oneAtATime();
  /** By keyed digest, so that no destination outlives its erasure here. */
  readonly #calls = new Map<Id, Set<Id>>();
  #last: Entry | undefined;

  constructor(ledger: Ledger, inForce: InForce) {
    this.#ledger = ledger;
    this.inForce = inForce;
  }

  catchUp(): Promise<void> {
    return this.#inTurn(async () => {
      for await (const page of this.#ledger.scan(ofKind('approval'), { after: this.#last, pageSize: 100 })) {
        const proposals = await this.#ledger.getAll([...new Set(page.flatMap(({ parent }) => parent ?? []))]);
        const actions = proposals.filter((entry) => entry.kind === 'action').sort((a, b) => a.seq - b.seq);
        const payloads = await this.#ledger.payloads(actions, ['arguments']);
        const tools = await this.#ledger.spell(actions.map(({ body }) => body.tool));
        for (const { id, seq, body } of actions) {
          const args = payloads.get(seq)?.arguments;
          for (const { text } of destinationsOf(this.inForce.contract, tools.get(body.tool) ?? '', args)) {
            const key = this.#keyOf(text);
            this.#calls.set(key, (this.#calls.get(key) ?? new Set<Id>()).add(id));
          }
        }
        this.#last = page.at(-1);
      }
    });
  }

  /** Each candidate is read afresh, since it may since have been admitted, rejected or erased. */
  async latestTo(destination: string, except: Id): Promise<Destination['approved']> {
    const key = this.#keyOf(destination);
    for (const candidate of [...(this.#calls.get(key) ?? [])].reverse()) {
      if (candidate === except) continue;
      const [step] = await describeEntries(this.#ledger, await this.#ledger.getAll([candidate]));
      if (!step?.admitted) continue;
      const { id, run, tool = '', admitted, approvals } = step;
      const same = destinationsOf(this.inForce.contract, tool, step.arguments).find(
        ({ text }) => this.#keyOf(text) === key,
      );
      if (same) return { id, run, tool, admitted, approvals, value: same.text };
    }
    return undefined;
  }

  #keyOf(text: string): Id {
    return this.#ledger.digest('approved', spellingOf({ text }));
  }
}

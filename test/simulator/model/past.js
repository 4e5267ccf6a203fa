// The ledger as a plain list. Every question is answered by reading it again from the start.

export class Past {
  constructor(entries) {
    this.entries = entries;
  }

  /** Each entry gains `content`: its payloads' values, as they were before any erasure. */
  static of(rows) {
    const contentOf = (payloads) => Object.fromEntries(payloads.map(({ name, bytes }) => [name, JSON.parse(bytes)]));
    return new Past(rows.map(({ bytes, payloads }) => ({ ...JSON.parse(bytes), content: contentOf(payloads) })));
  }

  before(seq) {
    return new Past(this.entries.slice(0, seq));
  }

  get(id) {
    return this.entries.find((entry) => entry.id === id);
  }

  all(kind, parent) {
    return this.entries.filter((entry) => entry.kind === kind && (!parent || entry.parent === parent.id));
  }

  /** Each admission, with its action and all that came before it. */
  admissions() {
    return this.all('admission').map((admission) => ({
      admission,
      action: this.get(admission.parent),
      earlier: this.before(admission.seq),
    }));
  }

  get contract() {
    const { id, content } = this.all('contract').at(-1);
    return { id, ...JSON.parse(content.yaml) };
  }

  /** The grants that an entry rests on, the person's own first. */
  chainOf({ grant }) {
    return grant ? [...this.chainOf(this.get(grant)), this.get(grant)] : [];
  }

  /** Every id by which the same human is known. */
  aliasesOf(person) {
    return this.all('person-link').findLast(({ body }) => body.people.includes(person))?.body.people ?? [person];
  }

  /** The order that stands against authority which was given at position `since`. */
  orderAgainst(type, id, since) {
    const orders = this.entries.filter(({ body: { subject } }) => subject?.type === type && subject.id === id);
    const revocation = orders.find(({ kind, seq }) => kind === 'revocation' && seq > since);
    return revocation ?? (orders.at(-1)?.kind === 'resumption' ? undefined : orders.at(-1));
  }

  disablingOf(person, since) {
    return this.aliasesOf(person)
      .map((id) => this.orderAgainst('person', id, since))
      .find(Boolean);
  }
}

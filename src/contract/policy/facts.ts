/** What the gate tells policies in `context`, beside `arguments`. A policy that reads anything else is a mistake. */
export const FACTS = ['depth', 'roles', 'untrustedDestination'] as const;

export type Fact = (typeof FACTS)[number];

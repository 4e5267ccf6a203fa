import type { Kind } from './entry.js';

// Apart from the schemas, so that a verifier need not load them. The compiler keeps the two lists equal.
const known: Record<Kind, true> = {
  genesis: true,
  name: true,
  erasure: true,
  conflict: true,
  cursor: true,
  person: true,
  'person-link': true,

  trigger: true,
  delegation: true,
  handoff: true,
  decision: true,
  action: true,
  outcome: true,
  reply: true,
  span: true,
  'run-end': true,

  contract: true,
  'contract-proposal': true,
  enrolment: true,
  grant: true,
  token: true,
  revocation: true,
  suspension: true,
  resumption: true,
  refusal: true,

  confirmation: true,
  approval: true,
  rejection: true,
  escalation: true,
  admission: true,

  key: true,
  'access-refusal': true,
  'state-read': true,
  'state-write': true,
  'state-stored': true,
  'state-found': true,
  claim: true,
  release: true,
  note: true,
  fact: true,
  recall: true,
  revision: true,
  withdrawal: true,
  objectives: true,
  briefing: true,
  refresh: true,

  finding: true,
  acknowledgement: true,
  mark: true,
  poll: true,
  belief: true,

  workflow: true,
  plan: true,
  'plan-signature': true,
  adoption: true,
  transition: true,
  lease: true,
  violation: true,
  dispute: true,

  'retention-class': true,
  'retention-event': true,
  'legal-hold': true,
  'hold-release': true,
  'erasure-request': true,
  'erasure-list': true,
  'erasure-deferral': true,
  'erasure-end': true,
  disclosure: true,
};

export function isKnownKind(kind: string): kind is Kind {
  return Object.hasOwn(known, kind);
}

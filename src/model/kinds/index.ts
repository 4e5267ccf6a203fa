import { authorityKinds } from './authority.js';
import { gateKinds } from './gate.js';
import { ledgerKinds } from './ledger.js';
import { memoryKinds } from './memory.js';
import { retentionKinds } from './retention.js';
import { stepKinds } from './steps.js';
import { watchKinds } from './watch.js';
import { workflowKinds } from './workflow.js';

/** The schema of each kind's body. Readers import only its type, which spares them the cost of loading zod. */
export const bodySchemas = {
  ...ledgerKinds,
  ...stepKinds,
  ...authorityKinds,
  ...gateKinds,
  ...memoryKinds,
  ...watchKinds,
  ...workflowKinds,
  ...retentionKinds,
};

export type BodySchemas = typeof bodySchemas;

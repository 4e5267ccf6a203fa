import { authorityKinds } from './authority.js';
import { gateKinds } from './gate.js';
import { ledgerKinds } from './ledger.js';
import { stepKinds } from './steps.js';

/** The schema of each kind's body. Readers import only its type, which spares them the cost of loading zod. */
export const bodySchemas = { ...ledgerKinds, ...stepKinds, ...authorityKinds, ...gateKinds };

export type BodySchemas = typeof bodySchemas;

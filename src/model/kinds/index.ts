import { ledgerKinds } from './ledger.js';
import { stepKinds } from './steps.js';

/** The schema of each kind's body. Readers import only its type, which spares them the cost of loading zod. */
export const bodySchemas = { ...ledgerKinds, ...stepKinds };

export type BodySchemas = typeof bodySchemas;

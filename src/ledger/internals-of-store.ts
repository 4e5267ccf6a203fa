// As `internals.ts`, for the whole store. It stands apart because `Ledgers` itself uses code that needs that file.
// biome-ignore-all lint/complexity/useLiteralKeys: brackets are TypeScript's way to reach a private member
import type { Store } from '../store/store.js';
import type { Ledgers } from './ledgers.js';

export const storeOf = (ledgers: Ledgers): Store => ledgers['store'];

// What the routes answer. The console imports these types too.
import type { SignedIn } from '../../authority/sign-in.js';

/** Empty where there is no company sign-in. */
export interface Offer {
  readonly provider?: string;
  readonly serverUrl?: string;
}

export interface Started {
  /** The provider's. */
  readonly page: string;
  readonly ticket: string;
}

export interface Finished extends SignedIn {
  /** The ledger's. */
  readonly origin: string;
}

import { type ReactNode, useEffect, useState } from 'react';
import type { Offer } from '../../src/server/sign-in/answers.js';
import { companyOffer, leaveForProvider, signInUnderWay } from '../company-sign-in.js';
import { Failure } from '../ui/states.js';
import { Text } from '../ui/text.js';

/** Undefined until the server has said whether it has a provider. */
export function useCompanyOffer(): Offer | undefined {
  const [offer, setOffer] = useState<Offer>();
  useEffect(() => void companyOffer().then(setOffer, () => setOffer({})), []);
  return offer;
}

export function CompanySignIn({ provider, serverUrl }: Required<Offer>): ReactNode {
  const [error, setError] = useState<Error | null>(null);
  const [isBusy, setBusy] = useState(signInUnderWay() !== undefined);
  const follow = (work: Promise<Error | null> | undefined): void =>
    void Promise.resolve(work ?? null)
      .then(setError, setError)
      .finally(() => setBusy(false));
  useEffect(() => follow(signInUnderWay()), []);
  // The provider sends people back to that address, and a tab's ticket stays with the one at which it began.
  if (new URL(serverUrl).origin !== location.origin) {
    return (
      <p>
        To use your company account, open <a href={`${serverUrl}/${location.hash}`}>{serverUrl}</a>.
      </p>
    );
  }
  const leave = (): void => {
    setBusy(true);
    follow(leaveForProvider().then(() => null));
  };
  return (
    <>
      <button type="button" className="button primary" disabled={isBusy} onClick={leave}>
        {isBusy ? 'Signing in…' : 'Use your company account'}
      </button>
      <Failure error={error} />
      <p className="muted small">
        You sign in at <Text>{provider}</Text>. If you are an approver, that also enrols a signing key in this browser.
      </p>
    </>
  );
}

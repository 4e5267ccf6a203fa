import { type ReactNode, startTransition, useActionState } from 'react';
import { address } from '../api.js';
import { setToken, whySessionEnded } from '../session.js';
import { Brand } from '../ui/brand.js';
import { Form } from '../ui/form.js';
import { Notice, useTitle } from '../ui/parts.js';
import { Failure } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { CompanySignIn, useCompanyOffer } from './company-sign-in.js';

const PATIENCE_MS = 15_000;

async function signIn(_: Error | null, form: FormData): Promise<Error | null> {
  const token = String(form.get('token')).trim();
  if (!/^cst_[\w-]+$/.test(token)) return new Error('That is not a token. One starts with cst_.');
  const response = await fetch(address('getSession', {}), {
    headers: { authorization: `Bearer ${token}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => undefined);
  if (!response?.ok)
    return new Error(
      (await response?.json().catch(() => undefined))?.error?.message ?? 'The server could not be reached.',
    );
  setToken(token);
  return null;
}

export function SignIn(): ReactNode {
  useTitle('Sign in');
  const [error, submit, isPending] = useActionState(signIn, null);
  const why = whySessionEnded();
  const offer = useCompanyOffer();
  if (!offer) return <main className="sign-in" aria-busy />;
  const { provider, serverUrl } = offer;
  return (
    <main className="sign-in">
      <Form className="card stack" onSubmit={(form) => startTransition(() => submit(form))}>
        <Brand />
        <h1>Sign in</h1>
        {why && (
          <Notice tone="warn">
            Your session has ended. <Text>{why}</Text>
          </Notice>
        )}
        {provider && serverUrl && (
          <>
            <CompanySignIn provider={provider} serverUrl={serverUrl} />
            <hr />
          </>
        )}
        <p className="muted">
          {provider ? 'Or paste' : 'Paste'} a viewer's, approver's or admin's token. An admin issues one with{' '}
          <code>custody token --role viewer --for NAME</code>.
        </p>
        <label className="field">
          Token
          <input name="token" type="password" autoComplete="off" required />
        </label>
        <Failure error={error} />
        <button type="submit" className={provider ? 'button' : 'button primary'} disabled={isPending}>
          Sign in
        </button>
      </Form>
    </main>
  );
}

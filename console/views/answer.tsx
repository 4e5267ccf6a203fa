import { useQuery } from '@tanstack/react-query';
import { Signature } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AnswerKind } from '../../src/authority/signatures.js';
import type { Statement } from '../../src/authority/statement.js';
import { call, useAct, useOperation } from '../api.js';
import { useIdentity, useMay } from '../identity.js';
import type { Input, Output } from '../routes.js';
import type { SigningKey } from '../signing-key.js';
import { Notice } from '../ui/parts.js';
import { Failure } from '../ui/states.js';
import { Text } from '../ui/text.js';

export type Answered = Output<'answerProposal'> & { readonly path?: string };

/** The signed-in person and this browser's key for them. Both are absent for a token that cannot answer. */
interface Signer {
  readonly person?: Output<'getPerson'>;
  readonly key?: SigningKey;
  readonly error: Error | null;
}

export function useSigner(): Signer {
  const { origin, person: name } = useIdentity();
  const canAnswer = useMay('answerProposal') && name !== undefined;
  const { data: person, error } = useOperation('getPerson', {}, { enabled: canAnswer });
  const key = useQuery({
    queryKey: ['key', person?.id],
    queryFn: async () => (await import('../signing-key.js')).signingKey(origin, person?.id ?? ''),
    enabled: !!person,
  });
  return { person, key: key.data, error: error ?? key.error };
}

export function KeyNotice({ signer: { person, key, error } }: { readonly signer: Signer }): ReactNode {
  const mayEnrol = useMay('enrolPerson');
  const enrol = useAct((input: Input<'enrolPerson'>) => call('enrolPerson', input));
  if (!person || !key || person.keys.includes(key.publicKey)) return <Failure error={error} />;
  return (
    <Notice tone="accent">
      <div className="stack">
        <p>
          You sign with a key that was made in this browser and never leaves it. It counts for what is proposed after it
          is enrolled.{' '}
          {mayEnrol
            ? 'Enrol it once to approve from here.'
            : 'Send its public half to an admin, who enrols it with custody person add --key:'}
        </p>
        {mayEnrol ? (
          <div className="row">
            <button
              type="button"
              className="button primary"
              disabled={enrol.isPending}
              onClick={() => enrol.mutate({ name: person.name, keys: [key.publicKey] })}
            >
              Enrol this browser's key
            </button>
          </div>
        ) : (
          <code className="value">{key.publicKey}</code>
        )}
        <Failure error={enrol.error} />
      </div>
    </Notice>
  );
}

interface Answering {
  readonly id: string;
  readonly statement: Statement;
  readonly roles: readonly string[];
  readonly signer: Signer;
  readonly path?: string;
  readonly onAnswered: (answered: Answered) => void;
}

export function AnswerForm({ id, statement, roles, signer: { person, key }, path, onAnswered }: Answering): ReactNode {
  const [reason, setReason] = useState('');
  const send = useAct(async (answer: AnswerKind) => {
    if (!key) throw new Error('This browser has no signing key yet.');
    const signed = await key.sign(answer, statement);
    const answered = await call('answerProposal', {
      proposal: id,
      answer,
      ...signed,
      reason: reason.trim() || undefined,
    });
    onAnswered({ ...answered, path });
  });
  if (!person) return null;
  if (!person.roles.some((role) => roles.includes(role))) {
    return (
      <footer className="muted small">
        <Text>{person.name}</Text> holds no role that may answer this.
      </footer>
    );
  }
  const isBlocked = send.isPending || !key || !person.keys.includes(key.publicKey);
  return (
    <footer className="stack">
      <label className="field">
        Reason (optional)
        <input value={reason} onChange={({ target }) => setReason(target.value)} />
      </label>
      <Failure error={send.error} />
      <div className="row end">
        <button type="button" className="button" disabled={isBlocked} onClick={() => send.mutate('rejection')}>
          Reject
        </button>
        <button type="button" className="button primary" disabled={isBlocked} onClick={() => send.mutate('approval')}>
          <Signature />
          Sign and approve
        </button>
      </div>
    </footer>
  );
}

import { useQuery } from '@tanstack/react-query';
import { Signature } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AnswerKind } from '../../src/authority/signatures.js';
import type { Statement } from '../../src/authority/statement.js';
import type { Prospect } from '../../src/operations/console-answers.js';
import { call, isUnanswered, useAct, useOperation } from '../api.js';
import { useIdentity, useMay } from '../identity.js';
import type { Input, Output } from '../routes.js';
import type { SigningKey } from '../signing-key.js';
import { Notice } from '../ui/parts.js';
import { Press } from '../ui/press.js';
import { Failure } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { FateOf } from './fate.js';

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
  const { signIn } = useIdentity();
  const mayEnrol = useMay('enrolPerson');
  const enrol = useAct((input: Input<'enrolPerson'>) => call('enrolPerson', input));
  if (!person || !key || person.keys.includes(key.publicKey)) return <Failure error={error} />;
  if (signIn?.roles.length === 0) return null;
  if (signIn) {
    return <Notice tone="accent">This browser's key is not enrolled. Sign out and in again to enrol one.</Notice>;
  }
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
            <Press
              className="button primary"
              disabled={enrol.isPending}
              onClick={() => enrol.mutate({ name: person.name, keys: [key.publicKey] })}
            >
              Enrol this browser's key
            </Press>
          </div>
        ) : (
          <code className="value">{key.publicKey}</code>
        )}
        <Failure error={enrol.error} />
      </div>
    </Notice>
  );
}

interface Answering extends Prospect {
  readonly id: string;
  readonly statement: Statement;
  readonly signer: Signer;
  readonly path?: string;
  /** It waits no longer. */
  readonly isGone: boolean;
}

/** The foot of a proposal's card: the buttons while an answer can count, and afterwards what became of it. */
export function Answer(answering: Answering): ReactNode {
  const { id, statement, signer, path, isGone, you, barred } = answering;
  const [reason, setReason] = useState('');
  const send = useAct(async (answer: AnswerKind) => {
    if (!signer.key) throw new Error('This browser has no signing key yet.');
    const signed = await signer.key.sign(answer, statement);
    return call('answerProposal', { proposal: id, answer, ...signed, reason: reason.trim() || undefined });
  });
  if (isGone || (send.data && send.data.status !== 'pending')) {
    const refused = send.error && !isUnanswered(send.error) ? send.variables : undefined;
    return (
      <footer className="stack">
        <FateOf id={id} path={path} given={send.data && send.variables} refused={refused} />
      </footer>
    );
  }
  const bar = barOf(answering);
  const mayAnswer = signer.person && you && !bar;
  if (!mayAnswer && !bar && !barred) return null;
  const signed = you?.approvalBar ?? (send.data && 'You have signed.');
  const isBlocked = send.isPending || !signer.key;
  return (
    <footer className="stack">
      {barred && <Barred {...barred} />}
      {bar && (
        <p className="muted small">
          <Text>{bar}</Text>
        </p>
      )}
      {mayAnswer && (
        <>
          <label className="field">
            Reason (optional)
            <input value={reason} onChange={({ target }) => setReason(target.value)} />
          </label>
          <div className="row end answers">
            <Press disabled={isBlocked} onClick={() => send.mutate('rejection')}>
              Reject
            </Press>
            {signed || barred?.isPause === false ? (
              <p className="small strong" role="status">
                <Text>{signed ?? 'No signature can make it run.'}</Text>
              </p>
            ) : (
              <Press className="button primary" disabled={isBlocked} onClick={() => send.mutate('approval')}>
                <Signature />
                {send.isPending ? 'Sending…' : 'Sign and approve'}
              </Press>
            )}
          </div>
          {!(signed && send.variables === 'approval') && <Failure error={send.error} />}
        </>
      )}
    </footer>
  );
}

/** Why no answer from this browser can count. */
function barOf({ signer: { person, key }, you }: Answering): string | undefined {
  if (!person || !you) return undefined;
  if (you.bar) return `${person.name} cannot answer this: ${you.bar}.`;
  if (!key || you.keys.includes(key.publicKey)) return undefined;
  const why = person.keys.includes(key.publicKey) ? 'was enrolled after this was proposed' : 'is not enrolled';
  return `This browser's key ${why}, so it cannot answer this. Use a key that ${person.name} had by then.`;
}

function Barred({ message, isPause }: NonNullable<Prospect['barred']>): ReactNode {
  return (
    <Notice tone="warn">
      <span className="strong">
        {isPause ? 'It is paused. A signature counts, but nothing runs until it is resumed.' : 'It cannot run.'}
      </span>{' '}
      <Text>{message}</Text>
    </Notice>
  );
}

import { useQuery } from '@tanstack/react-query';
import { FileArchive } from 'lucide-react';
import { type ChangeEvent, type DragEvent, type ReactNode, useId, useState } from 'react';
import { bundlesAmong, type Chosen, droppedBundles } from '../dropped-files.js';
import { Card } from '../ui/parts.js';
import { Failure, Loading } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Verdict } from './verdict.js';

/** What the person holds from elsewhere, as they typed it. */
type Typed = Readonly<Record<'key' | 'checkpoint' | 'witnesses' | 'threshold', string>>;

interface Choice {
  /** No two choices share one, so no verdict outlives the choice that it was for. */
  readonly serial: number;
  readonly bundles: readonly Chosen[];
  readonly error?: Error;
}

export function VerifyBundle(): ReactNode {
  const [choice, setChoice] = useState<Choice>({ serial: 0, bundles: [] });
  const [isOver, setOver] = useState(false);
  const [key, setKey] = useState('');
  const [checkpoint, setCheckpoint] = useState('');
  const [witnesses, setWitnesses] = useState('');
  const [threshold, setThreshold] = useState('');
  const hasWitnesses = witnesses.trim() !== '';
  const take = (bundles: Chosen[], error?: Error): void =>
    setChoice(({ serial }) => ({ serial: serial + 1, bundles, error }));
  const drag = (over: boolean) => (event: DragEvent) => {
    event.preventDefault();
    setOver(over);
    if (event.type !== 'drop') return;
    take([]);
    droppedBundles(event.dataTransfer).then(take, (error) => take([], error));
  };
  const choose = ({ target }: ChangeEvent<HTMLInputElement>): void => {
    take(bundlesAmong([...(target.files ?? [])]));
    // A browser reports no change when the same path is chosen again, though the file may be another.
    target.value = '';
  };
  const input = useId();
  return (
    <Card title="Verify a bundle" aside={<span className="muted small">In this browser. Nothing is uploaded.</span>}>
      <div className="body stack">
        <label className="field">
          The ledger's public key, as you were given it
          <input value={key} spellCheck={false} onChange={({ target }) => setKey(target.value)} />
        </label>
        <label className="field">
          A checkpoint that you kept earlier
          <textarea
            rows={5}
            value={checkpoint}
            spellCheck={false}
            onChange={({ target }) => setCheckpoint(target.value)}
          />
        </label>
        <label className="field">
          The keys of witnesses that you trust, one on each line
          <textarea
            rows={2}
            value={witnesses}
            spellCheck={false}
            onChange={({ target }) => setWitnesses(target.value)}
          />
        </label>
        {hasWitnesses && (
          <label className="field">
            How many of them must have cosigned
            <input
              type="number"
              min={1}
              placeholder="All"
              value={threshold}
              onChange={({ target }) => setThreshold(target.value)}
            />
          </label>
        )}
        <label
          className={isOver ? 'drop over' : 'drop'}
          htmlFor={input}
          onDragOver={drag(true)}
          onDragLeave={drag(false)}
          onDrop={drag(false)}
        >
          <FileArchive />
          <span className="strong">Drop a bundle here</span>
          <span className="muted small">Its folder, its zip, or all its files. Or choose them.</span>
          <input id={input} className="unseen" type="file" multiple onChange={choose} />
        </label>
        {choice.bundles.length > 1 && (
          <p className="strong">You chose {choice.bundles.length} bundles. Each has its own verdict below.</p>
        )}
        <Failure error={choice.error ?? null} />
        {choice.bundles.map((bundle, at) => (
          <Checked key={`${choice.serial} ${at}`} bundle={bundle} typed={{ key, checkpoint, witnesses, threshold }} />
        ))}
      </div>
    </Card>
  );
}

const ADVICE: Readonly<Record<string, string>> = {
  none: "For proof, give the ledger's public key, and a checkpoint that was kept somewhere else.",
  key: 'To rule out a rewrite, give the key of a witness, or a checkpoint that was kept somewhere else.',
};

function Checked({ bundle, typed }: { readonly bundle: Chosen; readonly typed: Typed }): ReactNode {
  const id = useId();
  const { data, error, isLoading } = useQuery({
    queryKey: ['bundle', id, typed],
    async queryFn() {
      // The cryptography is loaded on first use, so that no other view waits for it.
      const [{ verifyChosen }, { parseWitnessList }] = await Promise.all([
        import('../bundle-files.js'),
        import('../../src/proof/witness-list.js'),
      ]);
      const { key, checkpoint, witnesses, threshold } = typed;
      const hasWitnesses = witnesses.trim() !== '';
      return verifyChosen(bundle, {
        key: key.trim() || undefined,
        checkpoints: checkpoint.trim() ? [checkpoint] : [],
        witnesses: hasWitnesses ? parseWitnessList(witnesses).map((witness) => witness.key) : [],
        threshold: hasWitnesses && threshold ? Number(threshold) : undefined,
      });
    },
    staleTime: 'static',
    gcTime: 0,
    retry: false,
    // It asks no server, so it need not wait for one.
    networkMode: 'always',
  });
  return (
    <section className="stack" aria-labelledby={id}>
      <h3 id={id} className="small strong verdict">
        <Text>{bundle.name}</Text>
      </h3>
      {isLoading && <Loading />}
      <Failure error={error} />
      {data && <Verdict result={data} advice={data.ok ? ADVICE[data.trust] : undefined} />}
    </section>
  );
}

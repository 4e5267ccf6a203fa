import { useQuery } from '@tanstack/react-query';
import { FileArchive } from 'lucide-react';
import { type DragEvent, type ReactNode, useId, useState } from 'react';
import { droppedFiles } from '../dropped-files.js';
import type { Output } from '../routes.js';
import { Card, Notice } from '../ui/parts.js';
import { Failure, Loading } from '../ui/states.js';
import { counted, Text } from '../ui/text.js';

export function VerifyBundle(): ReactNode {
  const [dropped, setDropped] = useState<{ files: File[]; at: number }>();
  const [isOver, setOver] = useState(false);
  const [key, setKey] = useState('');
  const [checkpoint, setCheckpoint] = useState('');
  const [witnesses, setWitnesses] = useState('');
  const [threshold, setThreshold] = useState('');
  const hasWitnesses = witnesses.trim() !== '';
  const take = (files: File[]): void => setDropped({ files, at: Date.now() });
  const { data, error, isLoading } = useQuery({
    queryKey: ['bundle', dropped?.at, key, checkpoint, witnesses, threshold],
    async queryFn() {
      // The cryptography is loaded on first use, so that no other view waits for it.
      const [{ verifyFiles }, { parseWitnessList }] = await Promise.all([
        import('../bundle-files.js'),
        import('../../src/proof/witness-list.js'),
      ]);
      return verifyFiles(dropped?.files ?? [], {
        key: key.trim() || undefined,
        checkpoints: checkpoint.trim() ? [checkpoint] : [],
        witnesses: hasWitnesses ? parseWitnessList(witnesses).map((witness) => witness.key) : [],
        threshold: hasWitnesses && threshold ? Number(threshold) : undefined,
      });
    },
    enabled: dropped !== undefined,
    staleTime: 'static',
  });
  const drag = (over: boolean) => (event: DragEvent) => {
    event.preventDefault();
    setOver(over);
    if (event.type === 'drop') void droppedFiles(event.dataTransfer).then(take);
  };
  const input = useId();
  return (
    <Card title="Verify a bundle" aside={<span className="muted small">In this browser. Nothing is uploaded.</span>}>
      <div className="body stack">
        <label
          className={isOver ? 'drop over' : 'drop'}
          htmlFor={input}
          onDragOver={drag(true)}
          onDragLeave={drag(false)}
          onDrop={drag(false)}
        >
          <FileArchive />
          <span className="strong">
            {dropped ? <Text>{dropped.files.map(({ name }) => name).join(', ')}</Text> : 'Drop a bundle here'}
          </span>
          <span className="muted small">Its folder, its zip, or all its files. Or choose them.</span>
          <input
            id={input}
            className="unseen"
            type="file"
            multiple
            onChange={({ target }) => take([...(target.files ?? [])])}
          />
        </label>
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
        {isLoading && <Loading />}
        <Failure error={error} />
        {data && <Verdict result={data} />}
      </div>
    </Card>
  );
}

const TRUSTED: Readonly<Record<string, string>> = {
  none: 'Consistent, but unproven: there was nothing from outside to check against',
  key: 'Verified against your key, but only self-signed',
  checkpoint: 'Verified against your checkpoint',
  witnessed: 'Verified against your witnesses',
};

export function Verdict({
  result: { ok, trust, entries, problems, unchecked },
}: {
  readonly result: Output<'verifyLedger'>['result'];
}): ReactNode {
  const notes = ok ? unchecked : problems;
  return (
    <Notice tone={ok ? (trust === 'none' ? 'warn' : 'good') : 'bad'}>
      <p className="strong">
        {ok
          ? `${TRUSTED[trust]} (${counted(entries, 'entry', 'entries')})`
          : `Failed: ${counted(problems.length, 'problem')}`}
      </p>
      <ul className="small">
        {notes.map(({ code, message }) => (
          <li key={code + message}>
            {ok && 'Not checked: '}
            <Text>{message}</Text>
          </li>
        ))}
      </ul>
    </Notice>
  );
}

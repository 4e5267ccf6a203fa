import { useMutation } from '@tanstack/react-query';
import { Download as DownloadIcon, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { save } from '../api.js';
import { Done } from './dialog.js';
import { Failure } from './states.js';

interface Saving {
  readonly name: string;
  readonly content: () => Promise<Blob>;
  readonly icon?: LucideIcon;
  readonly children: ReactNode;
}

/** A button that saves a file. A plain link would not carry the token. */
export function Download({ name, content, icon: Icon = DownloadIcon, children }: Saving): ReactNode {
  const { mutate, isPending, error, reset } = useMutation({ mutationFn: async () => save(name, await content()) });
  return (
    <>
      <button type="button" className="button" disabled={isPending} onClick={() => mutate()}>
        <Icon />
        {isPending ? 'Preparing…' : children}
      </button>
      {error && (
        <Done title="Nothing was saved" onClose={reset}>
          <Failure error={error} />
        </Done>
      )}
    </>
  );
}

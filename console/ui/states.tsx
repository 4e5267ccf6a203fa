import type { LucideIcon } from 'lucide-react';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useHasLasted } from '../clock.js';
import { Glyph, Notice } from './parts.js';
import { Text } from './text.js';

const SLOW_MS = 15_000;

interface Asked<Data> {
  readonly isFetching: boolean;
  readonly data: Data | undefined;
  readonly error: Error | null;
  readonly refetch: () => unknown;
}

/** Shows a question's answer, or that it is on its way, or why there is none. An answer that is out of date says so. */
export function Loaded<Data>({
  query,
  children,
}: {
  readonly query: Asked<Data>;
  readonly children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error, refetch, isFetching } = query;
  const slow = useHasLasted(isFetching, SLOW_MS) && 'The server has not answered yet.';
  if (data !== undefined) {
    return (
      <>
        {(error || slow) && (
          <Notice tone="warn">This may be out of date. {error ? <Text>{error.message}</Text> : slow}</Notice>
        )}
        {children(data)}
      </>
    );
  }
  if (!error) return slow ? <Notice>{slow}</Notice> : <Loading />;
  return (
    <div className="empty" role="alert">
      <Glyph icon={CircleAlert} tone="bad" />
      <strong>This could not be loaded</strong>
      <p>
        <Text>{error.message}</Text>
      </p>
      <button type="button" className="button" onClick={() => refetch()}>
        Try again
      </button>
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

export function Empty({
  icon,
  title,
  children,
}: {
  readonly icon: LucideIcon;
  readonly title: string;
  readonly children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Glyph icon={icon} />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Failure({ error }: { readonly error: Error | null }): ReactNode {
  return (
    error && (
      <Notice tone="bad">
        <Text>{error.message}</Text>
      </Notice>
    )
  );
}

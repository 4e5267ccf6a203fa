// The ways in which a list says that it is not whole.
import { type ReactNode, useState } from 'react';
import { counted, figure } from './text.js';

interface Paged {
  readonly hasNextPage: boolean;
  readonly isFetchingNextPage: boolean;
  readonly fetchNextPage: () => unknown;
}

export function NextPage({ query }: { readonly query: Paged }): ReactNode {
  return (
    query.hasNextPage && (
      <footer className="row">
        <button
          type="button"
          className="button"
          disabled={query.isFetchingNextPage}
          onClick={() => query.fetchNextPage()}
        >
          Show older
        </button>
      </footer>
    )
  );
}

/** The foot of a card that lists `shown` of `total`. */
export function Part(props: {
  readonly shown: number;
  readonly total: number;
  readonly onMore?: () => void;
}): ReactNode {
  const { shown, total, onMore } = props;
  return (
    total > shown && (
      <footer className="row">
        <span className="grow muted small">
          {figure(shown)} of {figure(total)} are shown
        </span>
        {onMore && (
          <button type="button" className="button" onClick={onMore}>
            Show more
          </button>
        )}
      </footer>
    )
  );
}

/** The rest of a list, behind a line that counts it. */
export function Folded(props: { readonly noun: string; readonly children: readonly ReactNode[] }): ReactNode {
  return (
    props.children.length > 0 && (
      <details>
        <summary className="small">{counted(props.children.length, props.noun)}</summary>
        <div className="section">{props.children}</div>
      </details>
    )
  );
}

const FIRST = 6;

/** A short list that opens out. `total` counts those too that the server did not send. */
export function Some({
  total,
  children,
}: {
  readonly total: number;
  readonly children: readonly ReactNode[];
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  if (total === 0) return <span className="muted">None</span>;
  const shown = isOpen ? children : children.slice(0, FIRST);
  return (
    <ul className="links">
      {shown}
      {shown.length < children.length && (
        <li>
          <button type="button" className="button quiet" onClick={() => setOpen(true)}>
            Show {figure(children.length - shown.length)} more
          </button>
        </li>
      )}
      {total > children.length && (
        <li className="muted">
          Only the first {figure(children.length)} of {figure(total)} can be listed.
        </li>
      )}
    </ul>
  );
}

import { type ReactNode, useState } from 'react';
import { counted, Text } from './text.js';

const SHOWN_CHARS = 20_000;

interface Showing {
  readonly label: string;
  readonly value: unknown;
  /** For what is about to be signed: all of it, as JSON, with nothing behind a scroll bar. */
  readonly exact?: boolean;
}

export function textOf(value: unknown, exact = false): string {
  return typeof value === 'string' && !exact ? value : (JSON.stringify(value, null, 2) ?? '');
}

/** A recorded value. A long one starts cut short, and says so. */
export function Value({ label, value, exact = false }: Showing): ReactNode {
  const [isWhole, setWhole] = useState(exact);
  const text = textOf(value, exact);
  const hidden = isWhole ? 0 : text.length - SHOWN_CHARS;
  const looks = ['value', exact && 'whole', typeof value === 'string' && !exact && 'prose'].filter(Boolean).join(' ');
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus */}
      <pre className={looks} tabIndex={0} title={label}>
        <Text>{hidden > 0 ? text.slice(0, SHOWN_CHARS).toWellFormed() : text}</Text>
      </pre>
      {hidden > 0 && (
        <button type="button" className="button quiet" onClick={() => setWhole(true)}>
          Show {counted(hidden, 'more character')}
        </button>
      )}
    </>
  );
}

/** A heading and its value, or nothing where none was recorded. */
export function Labelled({ label, value }: Showing): ReactNode {
  if (value === undefined) return null;
  return (
    <div className="section">
      <h3>
        <Text>{label}</Text>
      </h3>
      <Value label={label} value={value} />
    </div>
  );
}

import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import { type ReactNode, useEffect, useId } from 'react';

export type Tone = 'good' | 'warn' | 'bad' | 'accent' | 'plain';

interface Parent {
  readonly children?: ReactNode;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Custody`;
  }, [title]);
}

export function Page(
  props: Parent & {
    readonly title: string;
    readonly about: ReactNode;
    readonly actions?: ReactNode;
    readonly narrow?: boolean;
  },
): ReactNode {
  useTitle(props.title);
  return (
    <div className={props.narrow ? 'page narrow' : 'page'}>
      <header className="page-head">
        <div>
          <h1>{props.title}</h1>
          <p className="muted">{props.about}</p>
        </div>
        <div className="row">{props.actions}</div>
      </header>
      {props.children}
    </div>
  );
}

export function Card({
  title,
  aside,
  children,
}: Parent & { readonly title: ReactNode; readonly aside?: ReactNode }): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id} className="grow">
          {title}
        </h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Badge({ tone = 'plain', children }: Parent & { readonly tone?: Tone }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Glyph({ icon: Icon, tone = 'plain' }: { readonly icon: LucideIcon; readonly tone?: Tone }): ReactNode {
  return (
    <span className={`glyph ${tone}`}>
      <Icon />
    </span>
  );
}

const NOTICE_ICONS = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert, accent: Info, plain: Info };

export function Notice({ tone = 'plain', children }: Parent & { readonly tone?: Tone }): ReactNode {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div className="grow">{children}</div>
    </div>
  );
}

/** Labels and their values. One with no value is left out. */
export function Facts({ of }: { readonly of: Readonly<Record<string, ReactNode>> }): ReactNode {
  const given = Object.entries(of).filter(
    ([, value]) => value !== undefined && value !== null && value !== false && value !== '',
  );
  return (
    <dl className="facts">
      {given.flatMap(([label, value]) => [<dt key={label}>{label}</dt>, <dd key={`${label} value`}>{value}</dd>])}
    </dl>
  );
}

/** A table that scrolls sideways, by keyboard too, where it does not fit. */
export function Table({
  label,
  columns,
  children,
}: Parent & { readonly label: string; readonly columns: readonly ReactNode[] }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus
    <section className="scroll" aria-label={`${label} table`} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column, at) => (
              <th key={at} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </section>
  );
}

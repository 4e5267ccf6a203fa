import type { ReactNode } from 'react';

/** A form that keeps what was typed. React empties one that has an `action`, even if the action then fails. */
export function Form(props: {
  readonly className: string;
  readonly onSubmit: (form: FormData) => void;
  readonly children: ReactNode;
}): ReactNode {
  return (
    <form
      className={props.className}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit(new FormData(event.currentTarget));
      }}
    >
      {props.children}
    </form>
  );
}

/** The fields that are not blank. */
export function filledIn(form: FormData): Record<string, string> {
  return Object.fromEntries(
    [...form].map(([name, value]) => [name, String(value).trim()]).filter(([, value]) => value),
  );
}

import { createContext, type ReactNode, useContext, useEffect, useId, useRef, useState } from 'react';
import { Press } from './press.js';

interface Framing {
  readonly title: ReactNode;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

/** The browser's own modal, which keeps the focus inside. It closes on Escape, unless it has a result still to show. */
export function Dialog(props: Framing & { readonly isBusy?: boolean }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      className="card"
      aria-labelledby={id}
      onCancel={(event) => props.isBusy && event.preventDefault()}
      onClose={props.onClose}
    >
      <header>
        <h2 id={id}>{props.title}</h2>
      </header>
      {props.children}
    </dialog>
  );
}

/** A dialog that only tells. */
export function Done({ children, ...framing }: Framing): ReactNode {
  return (
    <Dialog {...framing}>
      <div className="body stack">{children}</div>
      <footer className="row end">
        <Press onClick={framing.onClose}>Close</Press>
      </footer>
    </Dialog>
  );
}

const Showing = createContext<(dialog: ReactNode) => void>(() => {});

/** Holds a dialog above the views, so that it outlasts the row whose button opened it. */
export function Dialogs({ children }: { readonly children: ReactNode }): ReactNode {
  const [dialog, show] = useState<ReactNode>(null);
  return (
    <Showing value={show}>
      {children}
      {dialog}
    </Showing>
  );
}

export function useDialog(): (dialog: ReactNode) => void {
  return useContext(Showing);
}

import { type ComponentProps, type ReactNode, useRef } from 'react';
import { isSteadyNow, useSteady } from './steady.js';

/**
 * The button for whatever writes to the ledger, or chooses what a dialog will write about. It takes no press for a
 * moment after it appears or moves. While it takes none it keeps the focus.
 */
export function Press({ disabled, onClick, className = 'button', ...rest }: ComponentProps<'button'>): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  const isBlocked = !useSteady(button) || disabled;
  return (
    <button
      type="button"
      {...rest}
      ref={button}
      className={className}
      aria-disabled={isBlocked || undefined}
      onClick={(event) => (isBlocked || !isSteadyNow(event.currentTarget) ? event.preventDefault() : onClick?.(event))}
    />
  );
}

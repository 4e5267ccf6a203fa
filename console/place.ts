// A person who comes back to a view finds it as they left it.
import { type RefObject, useLayoutEffect, useRef, useState } from 'react';
import { type Location, useLocation, useNavigationType, useOutletContext } from 'react-router';

/** How long a view may take to grow back to the height at which it was left. */
const REGROWTH_MS = 5000;

/** The `state` of a link that leads back, as the browser's own button does. */
export const RETURNING = { isReturning: true };

/** The list from which a run was opened. */
export interface Origin {
  readonly label: string;
  readonly to: string;
}

const LISTS: Readonly<Record<string, string>> = {
  '': 'Overview',
  findings: 'Findings',
  runs: 'Runs',
  drift: 'Drift',
  approvals: 'Approvals',
  authority: 'Authority',
};

/** A new view starts at its top, with the focus. One that is returned to is scrolled to where it was. */
export function usePlace(main: RefObject<HTMLElement | null>): void {
  const location = useLocation();
  const isReturn = useNavigationType() === 'POP' || location.state?.isReturning === true;
  const [tops] = useState(() => new Map<string, number>());
  const shown = useRef<string>(undefined);
  useLayoutEffect(() => {
    const element = main.current as HTMLElement;
    const address = location.pathname + location.search;
    const view = location.pathname.split('/').slice(1, 3).join('/');
    if (view !== shown.current && !document.querySelector('dialog[open]')) {
      element.scrollTo(0, 0);
      element.focus();
    }
    shown.current = view;
    return keepScroll(element, isReturn ? tops.get(address) : undefined, (top) => tops.set(address, top));
  }, [main, location, isReturn, tops]);
}

/** Scrolls to `wanted` as soon as there is room, unless the person acts first, and from then on reports each scroll. */
function keepScroll(element: HTMLElement, wanted: number | undefined, onScroll: (top: number) => void): () => void {
  const left = new AbortController();
  const { signal } = left;
  let goal = wanted;
  const settle = (): void => {
    goal = undefined;
    growth.disconnect();
  };
  const restore = (): void => {
    if (goal !== undefined) element.scrollTo(0, goal);
    if (goal === undefined || element.scrollTop >= goal - 1) settle();
  };
  const growth = new MutationObserver(restore);
  growth.observe(element, { subtree: true, childList: true });
  restore();
  if (wanted === undefined) onScroll(element.scrollTop);
  const timer = setTimeout(settle, REGROWTH_MS);
  for (const gesture of ['wheel', 'pointerdown', 'keydown']) addEventListener(gesture, settle, { signal });
  element.addEventListener('scroll', () => goal === undefined && onScroll(element.scrollTop), { signal });
  return () => {
    left.abort();
    clearTimeout(timer);
    settle();
  };
}

/** For the shell, which hands it to the views. */
export function useLatestOrigin(): Origin {
  const here = originAt(useLocation());
  const [origin, setOrigin] = useState<Origin>({ label: 'Runs', to: '/runs' });
  if (here && here.to !== origin.to) setOrigin(here);
  return origin;
}

export function useOrigin(): Origin {
  return useOutletContext();
}

function originAt({ pathname, search }: Location): Origin | undefined {
  const [, view = '', subject] = pathname.split('/');
  // A run is no list, and a link to one finding only passes through on its way to the run.
  const isPassing = subject && (view === 'runs' || view === 'findings');
  const label = Object.hasOwn(LISTS, view) && !isPassing ? LISTS[view] : undefined;
  return label === undefined ? undefined : { label, to: pathname + search };
}

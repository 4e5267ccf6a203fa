// A press counts only on a button that the person had time to see where it is. This finds the buttons that have just
// appeared, moved or been uncovered, whatever the cause was.
import { type RefObject, useLayoutEffect, useState } from 'react';

/** Longer than a double tap, and than it takes to notice that something has moved and hold back a finger. */
const STEADY_MS = 700;

interface Watched {
  place: string;
  isSteady: boolean;
  readonly onMove: () => void;
}

const watched = new Map<HTMLElement, Watched>();

function placeOf(element: HTMLElement, dialog: Element | null): string {
  if (dialog && !dialog.contains(element)) return 'covered';
  const { left, top } = element.getBoundingClientRect();
  return `${Math.round(left / 4)} ${Math.round(top / 4)}`;
}

let lastScroll = { top: 0, height: 0 };

/** A scroll's event comes a frame late. A page that changes its height can scroll too, and that is nobody's doing. */
function hasScrolled(): boolean {
  const { scrollTop: top = 0, scrollHeight: height = 0 } = document.querySelector('main') ?? {};
  const before = lastScroll;
  lastScroll = { top, height };
  return top !== before.top && height === before.height;
}

function measure(isGesture: boolean): void {
  if (watched.size === 0) return;
  const isOwnDoing = hasScrolled() || isGesture;
  const dialog = document.querySelector('dialog[open]');
  for (const [element, each] of watched) {
    const place = placeOf(element, dialog);
    if (place !== each.place && !isOwnDoing) each.onMove();
    each.place = place;
  }
}

new MutationObserver(() => measure(false)).observe(document.body, {
  subtree: true,
  childList: true,
  characterData: true,
  attributes: true,
});
addEventListener('scroll', () => measure(true), { capture: true, passive: true });
addEventListener('resize', () => measure(true));

/** For the moment of a press, which can come before React has drawn what `useSteady` last found. */
export function isSteadyNow(element: HTMLElement): boolean {
  return watched.get(element)?.isSteady === true;
}

export function useSteady(ref: RefObject<HTMLElement | null>): boolean {
  const [isSteady, setSteady] = useState(false);
  useLayoutEffect(() => {
    const element = ref.current as HTMLElement;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const mark = (isSteady: boolean): void => {
      each.isSteady = isSteady;
      setSteady(isSteady);
    };
    const onMove = (): void => {
      mark(false);
      clearTimeout(timer);
      timer = setTimeout(() => mark(true), STEADY_MS);
    };
    const each = { place: '', isSteady: false, onMove };
    watched.set(element, each);
    onMove();
    return () => {
      watched.delete(element);
      clearTimeout(timer);
    };
  }, [ref]);
  return isSteady;
}

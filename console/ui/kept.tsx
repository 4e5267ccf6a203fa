import { RefreshCw } from 'lucide-react';
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';

export interface Kept<Item> {
  /** One that `isGone` has left the server's list, and is as it was last seen. */
  readonly rows: readonly { readonly item: Item; readonly isGone: boolean }[];
  /** How many are held back, since showing them would push the others down. */
  readonly unseen: number;
  /** Shows the server's list as it now is. */
  readonly renew: () => void;
}

/**
 * A list in which every row keeps its place, until the person asks for it afresh. `arrivals` says where the server's
 * list gains items. Give the component a `key` that changes with the question.
 */
export function useKept<Item extends { readonly id: string }>(
  fresh: readonly Item[],
  arrivals: 'top' | 'end',
): Kept<Item> {
  // Filling it while drawing is safe, since drawing twice from one list fills it alike.
  const [shown, setShown] = useState(() => new Map<string, Item>());
  const pastShown = fresh.findLastIndex(({ id }) => shown.has(id)) + 1 || fresh.length;
  const appendFrom = arrivals === 'end' || shown.size === 0 ? 0 : pastShown;
  for (const [at, item] of fresh.entries()) if (at >= appendFrom || shown.has(item.id)) shown.set(item.id, item);
  const present = new Set(fresh.map(({ id }) => id));
  return {
    rows: [...shown.values()].map((item) => ({ item, isGone: !present.has(item.id) })),
    unseen: fresh.filter(({ id }) => !shown.has(id)).length,
    renew: () => setShown(new Map()),
  };
}

/**
 * The same for the newest `items` of `total`. Newer ones can push a row off the end of those, which does not show that
 * it has left the whole list.
 */
export function useKeptNewest<Item extends { readonly id: string }>(
  newest: { readonly items: readonly Item[]; readonly total: number } | undefined,
): Kept<Item> {
  const { items = [], total = 0 } = newest ?? {};
  const kept = useKept(items, 'top');
  const end = total > items.length ? kept.rows.findLastIndex(({ isGone }) => !isGone) : kept.rows.length;
  return { ...kept, rows: kept.rows.map(({ item, isGone }, at) => ({ item, isGone: isGone && at < end })) };
}

/** It takes up its room even while there is nothing to renew, so that its coming moves nothing. */
export function Renew({ rows, unseen, renew }: Kept<unknown>): ReactNode {
  const isBehind = unseen > 0 || rows.some(({ isGone }) => isGone);
  return (
    <button
      type="button"
      className={unseen > 0 ? 'button renew primary' : 'button renew'}
      style={{ visibility: isBehind ? undefined : 'hidden' }}
      onClick={renew}
    >
      <RefreshCw />
      {unseen > 0 ? 'Show new ones' : 'Clear finished'}
    </button>
  );
}

/** Keeps the greatest height that its content has had at this width, so that what lies below does not slide up. */
export function Unshrinking({ children }: { readonly children: ReactNode }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    let width = element.offsetWidth;
    const observer = new ResizeObserver(() => {
      if (element.offsetWidth !== width) element.style.minHeight = '';
      width = element.offsetWidth;
      element.style.minHeight = `${element.getBoundingClientRect().height}px`;
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={box} className="unshrinking">
      {children}
    </div>
  );
}

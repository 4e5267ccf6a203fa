import { useVirtualizer } from '@tanstack/react-virtual';
import { type KeyboardEvent, type ReactNode, useEffect, useMemo, useRef } from 'react';
import { OutcomeBadge, StepGlyph, toneOf, wordsFor } from '../../ui/step.js';
import { Text } from '../../ui/text.js';
import { duration } from '../../ui/time.js';
import type { Drawing } from './layout.js';

const ROW_HEIGHT = 32;
const DEEPEST_INDENT = 10;

/** Every step of the run, against time. It is also how the run is walked by keyboard. */
export function Timeline({ placed, selected, chain, origins, onSelect }: Drawing): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: placed.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });
  const at = placed.findIndex(({ step }) => step.id === selected);
  useEffect(() => {
    if (at >= 0) rows.scrollToIndex(at);
  }, [at, rows]);
  const { start, length } = useMemo(() => {
    const start = placed.reduce((earliest, { step }) => Math.min(earliest, step.start), Number.POSITIVE_INFINITY);
    return { start, length: placed.reduce((longest, { step }) => Math.max(longest, step.end - start), 1) };
  }, [placed]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const to = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + 10,
      PageUp: at - 10,
      Home: 0,
      End: placed.length - 1,
    }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    onSelect(placed[Math.max(0, Math.min(placed.length - 1, to))]?.step.id ?? selected);
  };
  const shown = rows.getVirtualItems();
  const active = shown.some(({ index }) => index === at) ? `step-${selected}` : undefined;
  return (
    <div
      ref={scroller}
      className="timeline"
      role="listbox"
      aria-label="Timeline"
      aria-activedescendant={active}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div role="presentation" style={{ height: rows.getTotalSize() }}>
        {shown.map(({ index, start: top }) => {
          const { step, depth } = placed[index] as Drawing['placed'][number];
          const [title, caption] = wordsFor(step);
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the list holds the focus and takes the keys
            <div
              key={step.id}
              id={`step-${step.id}`}
              role="option"
              tabIndex={-1}
              aria-selected={step.id === selected}
              aria-posinset={index + 1}
              aria-setsize={placed.length}
              className={origins.has(step.id) ? 'origin' : chain.has(step.id) ? 'lit' : ''}
              style={{ top, height: ROW_HEIGHT }}
              onClick={() => onSelect(step.id)}
            >
              <div className="what" style={{ paddingLeft: Math.min(depth, DEEPEST_INDENT) * 14 }}>
                <StepGlyph step={step} />
                <span className="clip">
                  <Text>{title}</Text>{' '}
                  <span className="muted">
                    <Text>{caption}</Text>
                  </span>
                </span>
                {step.outcome !== 'ok' && <OutcomeBadge outcome={step.outcome} />}
              </div>
              <div className="track">
                <span
                  className={toneOf(step)}
                  style={{
                    left: `${((step.start - start) / length) * 100}%`,
                    width: `${((step.end - step.start) / length) * 100}%`,
                  }}
                />
              </div>
              <span className="number muted small">+{duration(step.start - start)}</span>
            </div>
          );
        })}
      </div>
    </div>
  );
}

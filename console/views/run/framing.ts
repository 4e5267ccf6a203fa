import { type Node, useReactFlow, useViewportStore, type Viewport } from '@xyflow/react';
import { useEffect, useEffectEvent, useRef } from 'react';

export const SIZE = { width: 172, height: 44 };
export const LEAST_ZOOM = 0.2;

const MARGIN = 20;
/** The graph shrinks no further than this for steps that are not in the chain. */
const READABLE_ZOOM = 0.78;

interface Frame {
  readonly width: number;
  readonly height: number;
}

/** Brings the selected step's chain into view. It stays still while it can, so a click moves nothing away. */
export function useChainInView(nodes: readonly Node[], selected: string): void {
  const flow = useReactFlow();
  const width = useViewportStore((state) => state.width);
  const height = useViewportStore((state) => state.height);
  const target = nodes.find(({ id }) => id === selected) ?? nodes[0];
  const framed = useRef('');
  const frame = useEffectEvent(() => {
    if (!target) return;
    const { x, y, zoom } = flow.getViewport();
    const top = target.position.y * zoom + y;
    const isInSight =
      x >= 0 && (target.position.x + SIZE.width) * zoom + x <= width && top >= 0 && top + SIZE.height * zoom <= height;
    if (isInSight && framed.current === `${width} ${height}`) return;
    framed.current = `${width} ${height}`;
    void flow.setViewport(viewOf(nodes, target, { width, height }));
  });
  const { x, y } = target?.position ?? {};
  useEffect(() => {
    if (flow.viewportInitialized && width > 0 && height > 0 && x !== undefined && y !== undefined) frame();
  }, [flow, width, height, x, y]);
}

/** The chain is one line, from the left edge to the target. */
function viewOf(nodes: readonly Node[], { position }: Node, frame: Frame): Viewport {
  const [xs, ys] = [nodes.map((node) => node.position.x), nodes.map((node) => node.position.y)];
  const [right, top, bottom] = [Math.max(...xs) + SIZE.width, Math.min(...ys), Math.max(...ys) + SIZE.height];
  const [width, height] = [frame.width - 2 * MARGIN, frame.height - 2 * MARGIN];
  const end = position.x + SIZE.width;
  const forAll = Math.max(READABLE_ZOOM, Math.min(width / right, height / (bottom - top)));
  const zoom = Math.max(LEAST_ZOOM, Math.min(1, forAll, width / end));
  const spare = height - (bottom - top) * zoom;
  const centred = height / 2 - (position.y - top + SIZE.height / 2) * zoom;
  return {
    zoom,
    x: MARGIN + Math.min(width - end * zoom, Math.max(0, (width - right * zoom) / 2)),
    y: MARGIN - top * zoom + (spare >= 0 ? spare / 2 : Math.max(spare, Math.min(0, centred))),
  };
}

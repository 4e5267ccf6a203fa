import {
  Background,
  Controls,
  type Edge,
  Handle,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
} from '@xyflow/react';
import { type ReactNode, type RefObject, useEffect, useMemo, useRef } from 'react';
import type { OutlineStep } from '../../../src/explain/outline.js';
import { StepGlyph, wordsFor } from '../../ui/step.js';
import { Text } from '../../ui/text.js';
import type { Drawing, Placed } from './layout.js';

const SIZE = { width: 176, height: 44 };
const PITCH = { x: 212, y: 54 };
/** A long run is drawn around the selected step. The timeline lists all of it. */
const DRAWN_ROWS = 150;

type StepNode = Node<{ step: OutlineStep; look: string }>;

const HANDLES = [
  { type: 'target', position: Position.Left, x: 0, y: SIZE.height / 2 },
  { type: 'source', position: Position.Right, x: SIZE.width, y: SIZE.height / 2 },
] as const;

function StepBox({ data: { step, look } }: NodeProps<StepNode>): ReactNode {
  const [title, caption] = wordsFor(step);
  const trouble = step.outcome && step.outcome !== 'ok' ? `${step.outcome} · ` : '';
  return (
    <div className={`node ${look}`}>
      <Handle type="target" position={Position.Left} />
      <StepGlyph step={step} />
      <div className="grow">
        <span className="clip strong">
          <Text>{title}</Text>
        </span>
        <span className="clip muted">
          <Text>{trouble + caption}</Text>
        </span>
      </div>
      <Handle type="source" position={Position.Right} />
    </div>
  );
}

const NODE_TYPES = { step: StepBox };

export function Graph(drawing: Drawing): ReactNode {
  return (
    <section className="graph" aria-label="Execution graph">
      <ReactFlowProvider>
        <Canvas {...drawing} />
      </ReactFlowProvider>
    </section>
  );
}

function Canvas({ placed, selected, chain, origins, onSelect }: Drawing): ReactNode {
  const { nodes, edges, isPart } = useMemo(
    () => draw({ placed, selected, chain, origins }),
    [placed, selected, chain, origins],
  );
  const frame = useRef<HTMLDivElement>(null);
  useKeptInView(
    nodes.find(({ id }) => id === selected),
    frame,
  );
  return (
    <ReactFlow
      {...{
        nodes,
        edges,
        nodeTypes: NODE_TYPES,
        nodesDraggable: false,
        nodesConnectable: false,
        nodesFocusable: false,
        edgesFocusable: false,
      }}
      {...{
        fitView: true,
        fitViewOptions: { padding: 0.08, minZoom: 0.72, maxZoom: 1 },
        minZoom: 0.2,
        maxZoom: 1.5,
        panOnScroll: true,
      }}
      onNodeClick={(_, { id }) => onSelect(id)}
      ref={frame}
    >
      <Background gap={18} />
      <Controls showInteractive={false} orientation="horizontal" position="bottom-left" />
      {isPart && <p className="graph-note muted small">Showing the steps around the selected one.</p>}
    </ReactFlow>
  );
}

function draw({ placed, selected, chain, origins }: Omit<Drawing, 'onSelect'>): {
  nodes: StepNode[];
  edges: Edge[];
  isPart: boolean;
} {
  const centre = placed.find(({ step }) => step.id === selected)?.row ?? 0;
  const first = Math.max(0, centre - DRAWN_ROWS / 2);
  const near = new Set(placed.filter(({ row }) => row >= first && row < first + DRAWN_ROWS).map(({ step }) => step.id));
  for (const { step } of placed.toReversed()) if (near.has(step.id) && step.parent) near.add(step.parent);
  const drawn = placed.filter(({ step }) => near.has(step.id));
  const lookOf = (id: string): string =>
    id === selected ? 'selected' : origins.has(id) ? 'origin' : chain.has(id) ? 'lit' : '';
  const nodeOf = ({ step, depth, row }: Placed): StepNode => ({
    ...{ ...SIZE, id: step.id, type: 'step', handles: [...HANDLES] },
    position: { x: depth * PITCH.x, y: Math.max(row, first) * PITCH.y },
    data: { step, look: lookOf(step.id) },
  });
  const edgesTo = ({ step: { id, parent } }: Placed): Edge[] =>
    parent
      ? [
          {
            id,
            source: parent,
            target: id,
            type: 'smoothstep',
            className: chain.has(id) ? 'lit' : '',
            pathOptions: { offset: 12 },
          } as Edge,
        ]
      : [];
  // The lit edges go last, to lie on top where edges overlap.
  const edges = drawn.flatMap(edgesTo).sort((a, b) => Number(chain.has(a.id)) - Number(chain.has(b.id)));
  return { nodes: drawn.map(nodeOf), edges, isPart: drawn.length < placed.length };
}

/** Pans only if the node is out of sight, so that clicking one does not move it from under the pointer. */
function useKeptInView(node: StepNode | undefined, frame: RefObject<HTMLElement | null>): void {
  const flow = useReactFlow();
  const { x, y } = node?.position ?? {};
  useEffect(() => {
    if (x === undefined || y === undefined || !flow.viewportInitialized) return;
    const request = requestAnimationFrame(() => {
      const { width, height } = frame.current?.getBoundingClientRect() ?? { width: 0, height: 0 };
      const view = flow.getViewport();
      const shift = (start: number, size: number, room: number): number =>
        Math.max(16 - start, Math.min(0, room - 16 - start - size * view.zoom));
      const dx = shift(x * view.zoom + view.x, SIZE.width, width);
      const dy = shift(y * view.zoom + view.y, SIZE.height, height);
      if (dx !== 0 || dy !== 0) void flow.setViewport({ ...view, x: view.x + dx, y: view.y + dy });
    });
    return () => cancelAnimationFrame(request);
  }, [x, y, flow, frame]);
}

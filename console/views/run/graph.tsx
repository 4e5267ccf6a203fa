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
} from '@xyflow/react';
import { type ReactNode, useMemo, useState } from 'react';
import type { OutlineStep } from '../../../src/steps/outline.js';
import { StepGlyph, wordsFor } from '../../ui/step.js';
import { Text } from '../../ui/text.js';
import { LEAST_ZOOM, SIZE, useChainInView } from './framing.js';
import { chainTo, type Drawing, type Placed, place } from './layout.js';

const PITCH = { x: 204, y: 54 };
/** A mark stands above its step. */
const MARKED_PITCH_Y = 68;
/** A long run is drawn around the selected step. The timeline lists all of it. */
const DRAWN_ROWS = 150;

/** What blame says of a step. `numbers` are its lines in the working. */
export interface Mark {
  readonly numbers?: string;
  readonly words: string;
  readonly isCause: boolean;
}

/** With `marks`, it is a figure within a page, and the wheel scrolls the page. */
type Drawn = Omit<Drawing, 'placed'> & { readonly marks?: ReadonlyMap<string, Mark> };

type StepNode = Node<{ step: OutlineStep; look: string; mark?: Mark }>;

const HANDLES = [
  { type: 'target', position: Position.Left, x: 0, y: SIZE.height / 2 },
  { type: 'source', position: Position.Right, x: SIZE.width, y: SIZE.height / 2 },
] as const;

function StepBox({ data: { step, look, mark } }: NodeProps<StepNode>): ReactNode {
  const [title, caption] = wordsFor(step);
  const trouble = step.outcome && step.outcome !== 'ok' ? `${step.outcome} · ` : '';
  return (
    <div className={`node ${look}`} title={step.agent ?? undefined}>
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
      {mark && (
        <span className={`badge mark clip ${mark.isCause ? 'bad' : 'warn'}`}>
          <Text>{mark.numbers ? `(${mark.numbers}) ${mark.words}` : mark.words}</Text>
        </span>
      )}
      <Handle type="source" position={Position.Right} />
    </div>
  );
}

const NODE_TYPES = { step: StepBox };

export function Graph(drawing: Drawn): ReactNode {
  return (
    <section className="graph" aria-label="Execution graph">
      <ReactFlowProvider>
        <Canvas {...drawing} />
      </ReactFlowProvider>
    </section>
  );
}

function Canvas({ steps, selected, chain, origins, marks, onSelect }: Drawn): ReactNode {
  const anchor = useAnchor(steps, selected);
  const { nodes, edges, isPart } = useMemo(
    () => draw({ steps, selected, chain, origins, marks }, anchor),
    [steps, selected, chain, origins, marks, anchor],
  );
  useChainInView(nodes, selected);
  return (
    <>
      {isPart && <p className="graph-note muted small">Showing the steps around the selected one.</p>}
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        minZoom={LEAST_ZOOM}
        maxZoom={1.5}
        panOnScroll={!marks}
        zoomOnScroll={!marks}
        preventScrolling={!marks}
        onlyRenderVisibleElements
        onNodeClick={(_, { id }) => onSelect(id)}
      >
        <Background gap={18} />
        <Controls showInteractive={false} orientation="horizontal" position="bottom-left" />
      </ReactFlow>
    </>
  );
}

/** The step whose chain is drawn in one line. Selecting a step along that line moves nothing. */
function useAnchor(steps: Drawing['steps'], selected: string): string {
  const [anchor, setAnchor] = useState(selected);
  const isAlong = useMemo(() => chainTo(steps, anchor).has(selected), [steps, anchor, selected]);
  if (!isAlong) setAnchor(selected);
  return isAlong ? anchor : selected;
}

function draw(
  { steps, selected, chain, origins, marks }: Omit<Drawn, 'onSelect'>,
  anchor: string,
): { nodes: StepNode[]; edges: Edge[]; isPart: boolean } {
  const line = chainTo(steps, anchor);
  const parents = new Set(steps.map(({ parent }) => parent));
  // An import has a model call before every tool call, and they would bury the rest, as reads of shared state would.
  const isMinor = ({ kind, type }: OutlineStep): boolean =>
    kind === 'state-read' || kind === 'objectives' || (kind === 'decision' && type === undefined);
  const isDrawn = (step: OutlineStep): boolean =>
    !isMinor(step) || [line, origins, parents, marks].some((ids) => ids?.has(step.id));
  const placed = place(steps.filter(isDrawn));
  const centre = placed.find(({ step }) => step.id === anchor)?.row ?? 0;
  const first = Math.max(0, centre - DRAWN_ROWS / 2);
  const near = new Set(placed.filter(({ row }) => row >= first && row < first + DRAWN_ROWS).map(({ step }) => step.id));
  for (const { step } of placed.toReversed()) if (near.has(step.id) && step.parent) near.add(step.parent);
  const drawn = placed.filter(({ step }) => near.has(step.id));
  const lookOf = (id: string): string => {
    if (marks) return marks.get(id)?.isCause ? 'cause' : marks.has(id) ? 'origin' : '';
    return id === selected ? 'selected' : origins.has(id) ? 'origin' : chain.has(id) ? 'lit' : '';
  };
  const pitchY = marks ? MARKED_PITCH_Y : PITCH.y;
  const nodeOf = ({ step, depth, row }: Placed): StepNode => ({
    ...{ ...SIZE, measured: SIZE, id: step.id, type: 'step', handles: [...HANDLES] },
    // A step has its column to itself in every row beneath it, so it can move to any of them.
    position: { x: depth * PITCH.x, y: (line.has(step.id) ? centre : Math.max(row, first)) * pitchY },
    data: { step, look: lookOf(step.id), mark: marks?.get(step.id) },
  });
  const edgesTo = ({ step: { id, parent: source } }: Placed): Edge[] => {
    const look = { type: 'smoothstep', className: chain.has(id) ? 'lit' : '', pathOptions: { offset: 12 } };
    return source ? [{ id, source, target: id, ...look }] : [];
  };
  // The lit edges go last, to lie on top where edges overlap.
  const edges = drawn.flatMap(edgesTo).sort((a, b) => Number(chain.has(a.id)) - Number(chain.has(b.id)));
  return { nodes: drawn.map(nodeOf), edges, isPart: drawn.length < placed.length };
}

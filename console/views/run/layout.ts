import type { OutlineStep } from '../../../src/steps/outline.js';

type Linked = Pick<OutlineStep, 'id' | 'parent'>;

export interface Placed<Step = OutlineStep> {
  readonly step: Step;
  /** How many steps lie above it, and its row in the graph. A parent shares the row of its first child. */
  readonly depth: number;
  readonly row: number;
}

/** The steps as a tree, each followed by all that lie beneath it. */
export function place<Step extends Linked>(steps: readonly Step[]): Placed<Step>[] {
  const children = new Map<string | undefined, Step[]>();
  for (const step of steps) if (!children.get(step.parent)?.push(step)) children.set(step.parent, [step]);
  const placed: Placed<Step>[] = [];
  const stack = (children.get(undefined) ?? []).map((step) => ({ step, depth: 0 })).reverse();
  for (let row = 0, next = stack.pop(); next; next = stack.pop()) {
    const { step, depth } = next;
    placed.push({ step, depth, row });
    const beneath = children.get(step.id) ?? [];
    if (beneath.length === 0) row++;
    for (const child of beneath.toReversed()) stack.push({ step: child, depth: depth + 1 });
  }
  return placed;
}

/** The step and all above it. */
export function chainTo(steps: readonly OutlineStep[], id: string): Set<string> {
  const parents = new Map(steps.map((step) => [step.id, step.parent]));
  const chain = new Set<string>();
  for (let at: string | undefined = id; at && !chain.has(at); at = parents.get(at)) chain.add(at);
  return chain;
}

/** What the graph and the timeline both show. */
export interface Drawing {
  readonly steps: readonly OutlineStep[];
  readonly placed: readonly Placed[];
  readonly selected: string;
  readonly chain: ReadonlySet<string>;
  /** The steps that the selected one's arguments came from. */
  readonly origins: ReadonlySet<string>;
  readonly onSelect: (id: string) => void;
}

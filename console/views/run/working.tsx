import { type ReactNode, useMemo } from 'react';
import { Link, useNavigate } from 'react-router';
import type { Blame, WorkingLine } from '../../../src/investigate/blame/report.js';
import type { Outline } from '../../../src/steps/outline.js';
import { Badge } from '../../ui/parts.js';
import { stepPath } from '../../ui/step.js';
import { oneLine, Text } from '../../ui/text.js';
import { Graph, type Mark } from './graph.js';
import { chainTo } from './layout.js';
import { Marked } from './origins.js';

const QUOTE_CONTEXT_CHARS = 50;
const NONE = new Set<string>();

const HOW: Record<WorkingLine['how'], string> = {
  source: 'Given',
  copied: 'Copied',
  derived: 'Worked out as',
  supposed: 'Perhaps worked out as',
  unsupported: 'Not supported',
};

/** The steps that the blame names, each with its lines of the working, and what lies above them. */
export function BlameGraph({ blame, steps }: { readonly blame: Blame; readonly steps: Outline['steps'] }): ReactNode {
  const navigate = useNavigate();
  const drawing = useMemo(() => {
    const marks = marksOf(blame);
    const marked = steps.filter(({ id }) => marks.has(id));
    const wanted = new Set(marked.flatMap(({ id }) => [...chainTo(steps, id)]));
    const selected = (marked.find(({ id }) => marks.get(id)?.isCause) ?? marked[0])?.id;
    return selected && { marks, selected, steps: steps.filter(({ id }) => wanted.has(id)) };
  }, [blame, steps]);
  if (!drawing) return null;
  return (
    <Graph {...drawing} chain={NONE} origins={NONE} onSelect={(id) => navigate(stepPath({ id, run: blame.run }))} />
  );
}

function marksOf({ causes, carriers, working }: Blame): Map<string, Mark> {
  const marks = new Map<string, Mark>(carriers.map(({ id }) => [id, { words: 'carried it on', isCause: false }]));
  for (const [id, lines] of Map.groupBy(working.entries(), ([, line]) => line.id)) {
    const numbers = lines.map(([at]) => at + 1).join(', ');
    marks.set(id, { numbers, words: oneLine(lines.at(-1)?.[1].value, 40), isCause: false });
  }
  for (const { id } of causes) marks.set(id, { words: 'introduced it', ...marks.get(id), isCause: true });
  return marks;
}

export function Working({ run, working, causes }: Blame): ReactNode {
  return (
    <ol className="list working" aria-label="The working">
      {working.map(({ id, agent, step, how, arithmetic, corrected, quote }, at) => (
        <li key={at}>
          <Badge tone={causes.some((cause) => cause.id === id) ? 'bad' : 'warn'}>{at + 1}</Badge>
          <div className="grow wrap small">
            <Link className="strong" to={stepPath({ id, run })}>
              <Text>{agent === null || agent === step ? step : `${agent}, at ${step}`}</Text>
            </Link>
            <p>
              <Marked {...quote} context={QUOTE_CONTEXT_CHARS} />
            </p>
            <p className="muted">
              <Text>{arithmetic === undefined ? HOW[how] : `${HOW[how]} ${arithmetic}`}</Text>
              {corrected !== undefined && <Text>{`. Once put right: ${corrected}`}</Text>}
            </p>
          </div>
        </li>
      ))}
    </ol>
  );
}

import { type ReactNode, useEffect, useMemo, useRef } from 'react';
import { Navigate, useLocation, useParams, useSearchParams } from 'react-router';
import type { Explanation } from '../../../src/origins/origin.js';
import { isEventKind } from '../../../src/steps/events.js';
import type { Outline } from '../../../src/steps/outline.js';
import { useOperation } from '../../api.js';
import { Page } from '../../ui/parts.js';
import { Loaded } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { type Finding, FindingNotice } from '../findings/list.js';
import { EventPanel, FindingWithEvidence } from './evidence.js';
import { Graph } from './graph.js';
import { chainTo, place } from './layout.js';
import { StepPanel } from './panel.js';
import { Timeline } from './timeline.js';

/** The `state` of a selection that was made on this page, and not by following a link. */
const PICKED = { isPicked: true };

/** Where a finding is best read: at the last action among its evidence, or else at the last of it. */
function stepShowing({ evidence }: Finding, steps: Outline['steps']): string | undefined {
  const ids = new Set(evidence);
  const named = steps.filter(({ id }) => ids.has(id));
  const [last, lastAction] = [named.at(-1), named.findLast(({ kind }) => kind === 'action')];
  return (last?.kind === 'violation' ? last : (lastAction ?? last))?.id;
}

/** The event that was asked about or, for anything else, the step that it belongs to. */
function subjectOf({ id, asked }: Explanation): string {
  return asked && isEventKind(asked.kind) ? asked.id : id;
}

export function Steps(props: Outline & { readonly findings: readonly Finding[] }): ReactNode {
  const finding = useSearchParams()[0].get('finding') ?? '';
  // The run's first page of findings may not hold it.
  const query = useOperation('getFinding', { finding }, { enabled: finding !== '' });
  if (finding && !query.data) return <Loaded query={query}>{() => null}</Loaded>;
  return <Walk {...props} followed={query.data} />;
}

function Walk(props: Outline & { readonly findings: readonly Finding[]; readonly followed?: Finding }): ReactNode {
  const { trigger, steps, findings, followed } = props;
  const [search, setSearch] = useSearchParams();
  const run = trigger.id;
  const opening = followed && (stepShowing(followed, steps) ?? run);
  const asked = search.get('step') ?? opening ?? run;
  const why = useOperation('explainStep', { id: asked });
  const selected = why.data ? subjectOf(why.data) : asked;
  const isEvent = why.data !== undefined && selected !== why.data.id;
  const placed = useMemo(() => place(steps), [steps]);
  const chain = useMemo(() => chainTo(steps, selected), [steps, selected]);
  const origins = useMemo(() => new Set(isEvent ? [] : why.data?.origins.map(({ id }) => id)), [why.data, isEvent]);

  const home = why.data?.chain.at(-1)?.run;
  if (home && home !== run) return <Navigate to={stepPath({ id: selected, run: home })} replace />;
  const onSelect = (step: string): void =>
    setSearch({ step, ...(followed && { finding: followed.id }) }, { replace: true, state: PICKED });
  const drawing = { steps, placed, selected, chain, origins, onSelect };
  const notices = (
    <>
      {followed && (asked === opening || followed.evidence.includes(asked)) && (
        <FindingWithEvidence finding={followed} run={run} selected={selected} />
      )}
      {findings
        .filter(({ id, evidence }) => id !== followed?.id && evidence.includes(selected))
        .map((finding) => (
          <FindingNotice key={finding.id} {...finding} />
        ))}
    </>
  );
  return (
    <div className="run-body">
      <Graph {...drawing} />
      <Timeline {...drawing} />
      <Panel key={asked} isNamed={search.has('step') || search.has('finding')}>
        <Loaded query={why}>
          {(explanation) =>
            isEvent ? (
              <EventPanel run={run} selected={selected} chain={explanation.chain}>
                {notices}
              </EventPanel>
            ) : (
              <StepPanel {...explanation}>{notices}</StepPanel>
            )
          }
        </Loaded>
      </Panel>
    </div>
  );
}

/** On a narrow screen it lies below the graph and the timeline, so a link to a step brings it into view. */
function Panel({ isNamed, children }: { readonly isNamed: boolean; readonly children: ReactNode }): ReactNode {
  const panel = useRef<HTMLElement>(null);
  const isLinkedTo = !useLocation().state?.isPicked && isNamed;
  useEffect(() => {
    const element = panel.current as HTMLElement;
    const isBelow = element.offsetWidth === element.parentElement?.offsetWidth;
    // It waits for the shell, which starts each new view at its top.
    const frame = requestAnimationFrame(() => isLinkedTo && isBelow && element.scrollIntoView());
    return () => cancelAnimationFrame(frame);
  }, [isLinkedTo]);
  return (
    <aside ref={panel} className="panel" aria-label="The selected step">
      {children}
    </aside>
  );
}

/** A link that knows only the step. One whose run is unknown is shown by itself. */
export function StepRedirect(): ReactNode {
  const why = useOperation('explainStep', { id: useParams().step ?? '' });
  const step = why.data?.chain.at(-1);
  if (why.data && step?.run) return <Navigate to={stepPath({ id: subjectOf(why.data), run: step.run })} replace />;
  return (
    <Page title="Step" about={step && 'The ledger does not say which run this belongs to.'} narrow>
      <div className="card">
        <Loaded query={why}>{(explanation) => <StepPanel {...explanation} />}</Loaded>
      </div>
    </Page>
  );
}

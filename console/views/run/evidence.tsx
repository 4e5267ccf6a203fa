import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Citation } from '../../../src/investigate/evidence.js';
import type { Explanation } from '../../../src/origins/origin.js';
import { useOperation } from '../../api.js';
import { Some } from '../../ui/more.js';
import { Facts } from '../../ui/parts.js';
import { Loaded } from '../../ui/states.js';
import { StepGlyph, stepPath, wordsFor } from '../../ui/step.js';
import { Name, Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { Labelled } from '../../ui/value.js';
import { type Finding, FindingNotice } from '../findings/list.js';
import { Chain, PanelHead } from './panel.js';

interface Standing {
  readonly run: string;
  readonly selected: string;
}

/** A finding, with a link to each entry that it cites. */
export function FindingWithEvidence({ finding, ...standing }: Standing & { readonly finding: Finding }): ReactNode {
  const query = useOperation('listEvidence', { finding: finding.id }, { isCostly: true });
  return (
    <>
      <FindingNotice {...finding} />
      <section className="section small" aria-label="Its evidence">
        <h3>Its evidence</h3>
        <Loaded query={query}>
          {({ cited }) => (
            <Some total={cited.length}>
              {cited.map((each) => (
                <li key={each.id}>
                  <Cited citation={each} finding={finding.id} {...standing} />
                </li>
              ))}
            </Some>
          )}
        </Loaded>
      </section>
    </>
  );
}

function Cited(props: Standing & { readonly citation: Citation; readonly finding?: string }): ReactNode {
  const { citation, finding, run, selected } = props;
  const words = <Text>{wordsFor(citation).join(', ')}</Text>;
  if (citation.id === selected) return <span aria-current="true">{words} (shown here)</span>;
  if (citation.run === undefined && !finding) return words;
  const isHere = citation.run === run;
  return (
    <>
      <Link to={stepPath(citation) + (finding && isHere ? `&finding=${finding}` : '')}>{words}</Link>
      {!isHere && <span className="muted"> {citation.run ? 'in another run' : 'outside this run'}</span>}
    </>
  );
}

/** The panel of what is no step: a write, a claim, an answer to a poll and the like. */
export function EventPanel(props: Standing & Pick<Explanation, 'chain'> & { readonly children: ReactNode }): ReactNode {
  const { chain, children, ...standing } = props;
  const query = useOperation('getRunEvent', { run: standing.run, event: standing.selected });
  return (
    <Loaded query={query}>
      {(event) => (
        <div className="step">
          <PanelHead step={event} />
          {children}
          <p className="wrap">
            <Text>{event.summary}</Text>
          </p>
          {Object.entries(event.contents).map(([label, value]) => (
            <Labelled key={label} label={label} value={value} />
          ))}
          {event.related.map((other) => (
            <div key={other.role} className="section small">
              <h3>{other.role}</h3>
              <p className="row">
                <StepGlyph step={other} />
                <Cited citation={other} {...standing} />
              </p>
            </div>
          ))}
          {chain.length > 1 && <Chain chain={chain} />}
          <div className="section">
            <h3>Record</h3>
            <Facts
              of={{
                Agent: event.agent !== null && <Name>{event.agent}</Name>,
                Time: <Time>{event.time}</Time>,
                Id: <code>{event.id}</code>,
              }}
            />
          </div>
        </div>
      )}
    </Loaded>
  );
}

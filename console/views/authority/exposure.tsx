import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Listing } from '../../../src/investigate/exposure/report.js';
import { shown } from '../../../src/steps/shown.js';
import type { Step } from '../../../src/steps/step.js';
import { useOperation } from '../../api.js';
import { Facts, Notice } from '../../ui/parts.js';
import { Loaded } from '../../ui/states.js';
import { stepPath, wordsFor } from '../../ui/step.js';
import { counted, oneLine, Text } from '../../ui/text.js';

const LISTED = 6;

/** Where what a grant and its delegates knew may have gone. */
export function Exposure({ id }: { readonly id: string }): ReactNode {
  const query = useOperation('getExposure', { id }, { isCostly: true });
  const orNone = (words: readonly string[]): ReactNode =>
    words.length > 0 ? <Text>{[...new Set(words)].join(', ')}</Text> : <span className="muted">None</span>;
  return (
    <section className="section" aria-label="Exposure">
      <h3>Exposure, with its delegates</h3>
      <Loaded query={query}>
        {({ read, received, facts, left, changed, denied, inFlight, gaps }) => (
          <>
            <Facts
              of={{
                'Data read': orNone(
                  read.map(({ dataClass, total }) => `${dataClass ?? 'no class'} (${counted(total, 'read')})`),
                ),
                'Reached agents': orNone(
                  received.items.map(({ agent, isLaterRun }) => (isLaterRun ? `${agent} (in a later run)` : agent)),
                ),
                'Sent outside': <StepLinks {...left} />,
                Changes: <StepLinks {...changed} />,
                'Facts written': orNone(
                  facts.items.map(
                    (fact) => `“${oneLine(shown(fact, 'content'), 80)}”${fact.withdrawn ? ' (withdrawn)' : ''}`,
                  ),
                ),
                'In flight': <StepLinks {...inFlight} />,
                Denied: <StepLinks {...denied} />,
              }}
            />
            {gaps.map((gap) => (
              <Notice key={gap} tone="warn">
                <Text>{gap}</Text>
              </Notice>
            ))}
          </>
        )}
      </Loaded>
    </section>
  );
}

export function StepLinks({ items, total }: Listing<Step>): ReactNode {
  if (total === 0) return <span className="muted">None</span>;
  return (
    <ul className="links">
      {items.slice(0, LISTED).map((step) => {
        const [title, caption] = wordsFor(step);
        return (
          <li key={step.id} className="clip">
            {step.kind === 'state-write' ? (
              title
            ) : (
              <Link to={stepPath(step)}>
                <Text>{title}</Text>
              </Link>
            )}{' '}
            <span className="muted">
              <Text>{`by ${caption} ${step.arguments === undefined ? '' : oneLine(shown(step, 'arguments'), 80)}`}</Text>
            </span>
          </li>
        );
      })}
      {total > LISTED && <li className="muted">and {total - LISTED} more</li>}
    </ul>
  );
}

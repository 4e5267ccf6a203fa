import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Listing } from '../../../src/investigate/exposure/report.js';
import { shown } from '../../../src/steps/shown.js';
import type { Step } from '../../../src/steps/step.js';
import { useOperation } from '../../api.js';
import { Some } from '../../ui/more.js';
import { Facts, Notice } from '../../ui/parts.js';
import { Loaded } from '../../ui/states.js';
import { stepPath, wordsFor } from '../../ui/step.js';
import { counted, oneLine, Text } from '../../ui/text.js';

/** Where what a grant and its delegates knew may have gone. */
export function Exposure({ id }: { readonly id: string }): ReactNode {
  const query = useOperation('getExposure', { id }, { isCostly: true, isForgotten: true });
  return (
    <section className="section" aria-label="Exposure">
      <h3>Exposure, with its delegates</h3>
      <Loaded query={query}>
        {({ read, received, facts, left, changed, denied, inFlight, gaps }) => (
          <>
            <Facts
              of={{
                'Data read':
                  read.length === 0 ? (
                    <span className="muted">None</span>
                  ) : (
                    read.map(({ dataClass, ...reads }) => (
                      <div key={dataClass}>
                        <Text>{`${dataClass ?? 'No class'} (${counted(reads.total, 'read')})`}</Text>
                        <StepLinks {...reads} />
                      </div>
                    ))
                  ),
                'Reached, beyond its delegates': (
                  <Some total={received.total}>
                    {received.items.map(({ agent, run, by, isLaterRun }) => (
                      <li key={`${agent} ${run} ${by}`} className="clip">
                        {run ? (
                          <Link to={`/runs/${run}`}>
                            <Text>{agent}</Text>
                          </Link>
                        ) : (
                          <Text>{agent}</Text>
                        )}
                        {isLaterRun && <span className="muted"> in a later run</span>}
                      </li>
                    ))}
                  </Some>
                ),
                'Sent outside': <StepLinks {...left} />,
                Changes: <StepLinks {...changed} />,
                'Facts written': (
                  <Some total={facts.total}>
                    {facts.items.map((fact) => (
                      <li key={fact.id}>
                        <Text>{`“${oneLine(shown(fact, 'content'), 80)}”${fact.withdrawn ? ' (withdrawn)' : ''}`}</Text>
                      </li>
                    ))}
                  </Some>
                ),
                'Running or waiting': <StepLinks {...inFlight} />,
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
  return (
    <Some total={total}>
      {items.map((step) => {
        const [title, caption] = wordsFor(step);
        return (
          <li key={step.id} className="clip">
            {step.kind === 'state-write' || step.kind === 'fact' ? (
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
    </Some>
  );
}

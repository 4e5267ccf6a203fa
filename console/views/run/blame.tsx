import { CircleCheck, CircleHelp } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Blame as Blamed, Cause } from '../../../src/investigate/blame/report.js';
import type { Outline } from '../../../src/steps/outline.js';
import { useOperation } from '../../api.js';
import { Card, Facts, Table } from '../../ui/parts.js';
import { Empty, Loaded } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { oneLine, percent, Text } from '../../ui/text.js';
import { BlameGraph, Working } from './working.js';

const LISTED_DIFFERENCES = 12;

const EVIDENCE: Record<Cause['evidence'], string> = {
  replay: 'Shown by counterfactual replay',
  check: 'Shown by its audit, during the run',
  recomputation: 'Shown by working the arithmetic again',
  'first-appearance': 'The wrong value first appears here. No correction was tried',
  record: 'Shown by the record',
  elimination: 'Found by elimination',
};

const NOT_AN_AGENT: Partial<Record<Cause['kind'], string>> = { source: 'The source data', retry: 'The orchestration' };

export function Blame({ run, steps }: { readonly run: string; readonly steps: Outline['steps'] }): ReactNode {
  const query = useOperation('getBlame', { run }, { isCostly: true });
  return (
    <Loaded query={query}>
      {(blame) => (
        <>
          <Card title="Who introduced the fault">
            <Shares {...blame} />
          </Card>
          {blame.working.length + blame.causes.length > 0 && (
            <Card title={blame.working.length > 0 ? 'How the disputed value came about' : 'Where it went wrong'}>
              <BlameGraph blame={blame} steps={steps} />
              {blame.working.length > 0 && <Working {...blame} />}
            </Card>
          )}
          <Card title="What this rests on">
            <div className="body">
              <Grounds {...blame} />
            </div>
            <footer className="muted small">
              The server has none of your code. To replay the steps with it, use <code>custody blame</code>.
            </footer>
          </Card>
        </>
      )}
    </Loaded>
  );
}

function Shares({ run, verdict, causes, symptoms }: Blamed): ReactNode {
  if (verdict === 'clean') return <Empty icon={CircleCheck} title="No fault found" />;
  if (symptoms.length === 0) {
    return (
      <Empty icon={CircleHelp} title="Nothing is disputed, and no check failed">
        If a value is wrong, an approver or an admin can select its step and dispute it.
      </Empty>
    );
  }
  if (causes.length === 0) return <Empty icon={CircleHelp} title="The record does not settle it" />;
  return (
    <ul className="list shares">
      {causes.map(({ id, agent, step, kind, share, evidence, message, differences = [] }) => (
        <li key={`${id} ${step}`}>
          {share !== null && (
            <div className="share">
              <strong>{percent(share)}</strong>
              <div className="bar">
                <span className="bad" style={{ width: percent(share) }} />
              </div>
            </div>
          )}
          <div className="grow section">
            <p>
              <Link className="strong" to={stepPath({ id, run })}>
                <Text>
                  {agent === step ? step : `${agent ?? NOT_AN_AGENT[kind] ?? 'An unknown agent'}, at ${step}`}
                </Text>
              </Link>{' '}
              <span className="muted small">{EVIDENCE[evidence]}</span>
            </p>
            <p className="wrap">
              <Text>{message}</Text>
            </p>
            {differences.length > 0 && (
              <Table label={`Differences at ${step}`} columns={['Field', 'Recorded', 'Should be']}>
                {differences.slice(0, LISTED_DIFFERENCES).map(({ field, recorded, replayed }) => (
                  <tr key={field}>
                    {[field, recorded, replayed].map((value, at) => (
                      <td key={at}>
                        <code>
                          <Text>{oneLine(value) || 'nothing'}</Text>
                        </code>
                      </td>
                    ))}
                  </tr>
                ))}
              </Table>
            )}
            {differences.length > LISTED_DIFFERENCES && (
              <p className="muted small">
                These are {LISTED_DIFFERENCES} of {differences.length} differences. <code>custody blame --json</code>{' '}
                gives them all.
              </p>
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}

/** A cause has a share exactly if putting it right was tried. */
function correctionsIn(causes: readonly Cause[]): string {
  if (causes.every(({ share }) => share !== null)) return 'Tried: with the causes put right, the outcome is right';
  const isSomeTried = causes.some(({ evidence }) => evidence === 'replay' || evidence === 'recomputation');
  return `${isSomeTried ? 'Not every one' : 'None'} was tried, so no shares are given`;
}

function Grounds({ symptoms, causes, candidates, sets, carriers, tests, assumed, missing }: Blamed): ReactNode {
  const lines = (all: readonly string[]): ReactNode =>
    all.length > 0 &&
    [...new Set(all)].map((line) => (
      <p key={line}>
        <Text>{line}</Text>
      </p>
    ));
  return (
    <Facts
      of={{
        'What is wrong': lines(symptoms),
        'Not cleared': lines(candidates.map(({ agent, step, message }) => `${agent ?? step}: ${message}`)),
        'Mended by correcting':
          causes.length > 1 &&
          causes[0]?.share !== null &&
          lines(sets.map((set, at) => (at > 0 ? 'or ' : '') + set.join(' and '))),
        'Only carried it on': lines(carriers.map(({ step }) => step)),
        'Judged by': lines(tests) || 'The record alone: no dispute, and no failed check',
        Corrections: causes.length > 0 && correctionsIn(causes),
        Assumed: lines(assumed),
        Missing: lines(missing),
      }}
    />
  );
}

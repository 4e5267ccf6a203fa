import { CircleCheck, CircleHelp } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Blame as Blamed, Cause, WorkingLine } from '../../../src/investigate/blame/report.js';
import { useOperation } from '../../api.js';
import { Card, Facts, Table } from '../../ui/parts.js';
import { Empty, Loaded } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { oneLine, percent, Text } from '../../ui/text.js';
import { Marked } from './origins.js';

const LISTED_DIFFERENCES = 12;
const QUOTE_CONTEXT_CHARS = 50;

const HOW: Record<WorkingLine['how'], string> = {
  source: 'Given',
  copied: 'Copied',
  derived: 'Worked out as',
  supposed: 'Perhaps worked out as',
  unsupported: 'Not supported',
};

const EVIDENCE: Record<Cause['evidence'], string> = {
  replay: 'Shown by counterfactual replay',
  check: "Shown by the step's own check",
  recomputation: 'Shown by working the arithmetic again',
  'first-appearance': 'The wrong value first appears here. Not tested',
  record: 'Shown by the record',
  elimination: 'Found by elimination',
};

const NOT_AN_AGENT: Partial<Record<Cause['kind'], string>> = { source: 'The source data', retry: 'The orchestration' };

export function Blame({ run }: { readonly run: string }): ReactNode {
  const query = useOperation('getBlame', { run }, { isCostly: true });
  return (
    <Loaded query={query}>
      {(blame) => (
        <>
          <Card title="Who introduced the fault">
            <Shares {...blame} />
          </Card>
          {blame.working.length > 0 && (
            <Card title="How the disputed value came about">
              <Working {...blame} />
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

function Shares({ run, verdict, causes }: Blamed): ReactNode {
  if (verdict === 'clean') return <Empty icon={CircleCheck} title="No fault found" />;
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

function Working({ run, working }: Blamed): ReactNode {
  return (
    <Table label="The working" columns={['Where', 'What was written', 'How', 'Once put right']}>
      {working.map(({ id, agent, step, how, arithmetic, corrected = '', quote }) => (
        <tr key={`${id} ${quote.field} ${quote.offset + quote.start}`}>
          <td>
            <Link to={stepPath({ id, run })}>
              <Text>{agent === null || agent === step ? step : `${agent}, at ${step}`}</Text>
            </Link>
          </td>
          <td className="wrap">
            <Marked {...quote} context={QUOTE_CONTEXT_CHARS} />
          </td>
          <td className="wrap">
            <Text>{arithmetic === undefined ? HOW[how] : `${HOW[how]} ${arithmetic}`}</Text>
          </td>
          <td>
            <Text>{corrected}</Text>
          </td>
        </tr>
      ))}
    </Table>
  );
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
        'Tested by': lines(tests) || 'No check or dispute',
        Assumed: lines(assumed),
        Missing: lines(missing),
      }}
    />
  );
}

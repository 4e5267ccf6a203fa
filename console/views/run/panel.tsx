import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Explanation } from '../../../src/origins/origin.js';
import { shown } from '../../../src/steps/shown.js';
import type { Signing, Step } from '../../../src/steps/step.js';
import { Facts, Notice } from '../../ui/parts.js';
import { type Nameable, OutcomeBadge, StepGlyph, stepPath, wordsFor } from '../../ui/step.js';
import { Name, shortAgent, Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { Labelled } from '../../ui/value.js';
import { Unsettled } from '../authority/settle.js';
import { Disputes } from './dispute.js';
import { MarkedPassage, Origins, TaskOrigins, usePassage } from './origins.js';

const BASES = {
  enforced: 'Enforced: the gate decided',
  observed: 'Observed: the gate only watched',
  reported: 'Reported: an agent said so',
  imported: "Imported: another system's log",
};

export function StepPanel({ children, ...explanation }: Explanation & { readonly children?: ReactNode }): ReactNode {
  const { chain, origins } = explanation;
  const given = chain.findLast(({ kind }) => kind === 'delegation' || kind === 'handoff');
  const step = chain.at(-1) as Step;
  const passage = usePassage(step);
  const unmarked = (name: 'content' | 'task' | 'result' | 'output' | 'prompt'): unknown =>
    passage?.field === name ? undefined : step[name];
  return (
    <div className="step">
      <PanelHead step={step} />
      {children}
      <Verdict {...step} />
      {step.outcome === 'unknown' && <Unsettled step={step} />}
      {passage && <MarkedPassage {...passage} />}
      {step.gaps && <Notice tone="warn">Missing from the record: {step.gaps.join('; ')}.</Notice>}
      {step.erased && <Notice>Erased: {step.erased.join(', ')}.</Notice>}
      <Labelled label="Message" value={unmarked('content')} />
      <Labelled label="Task" value={unmarked('task')} />
      <Labelled label="Arguments" value={shown(step, 'arguments') ?? step.asked} />
      {step.kind === 'action' && <Disputes step={step} />}
      <Origins {...explanation} />
      {step.kind === 'action' && origins.length === 0 && given && <TaskOrigins {...given} />}
      <Labelled label="Result" value={unmarked('result')} />
      <Labelled label="Output" value={unmarked('output')} />
      <Labelled label="Chosen" value={step.chosen} />
      {step.kind !== 'action' && <Disputes step={step} />}
      <Labelled label="Considered and rejected" value={step.alternatives} />
      <Labelled label="Reasoning" value={step.reasoning} />
      <Labelled label="Prompt" value={unmarked('prompt')} />
      {chain.length > 1 && <Chain chain={chain} />}
      <div className="section">
        <h3>Record</h3>
        <Record {...step} />
      </div>
    </div>
  );
}

export function PanelHead({ step }: { readonly step: Nameable }): ReactNode {
  const [title, caption] = wordsFor(step);
  return (
    <header className="row">
      <StepGlyph step={step} />
      <h2 className="grow clip">
        <Text>{title}</Text>{' '}
        <span className="muted">
          <Text>{caption}</Text>
        </span>
      </h2>
      <OutcomeBadge outcome={step.outcome} />
    </header>
  );
}

function Verdict({ id, verdict, outcome, basis, reason, message, admitted }: Step): ReactNode {
  if (!verdict || (verdict === 'allowed' && outcome !== 'denied')) return null;
  const isDenied = verdict === 'denied' || outcome === 'denied';
  const word = isDenied ? 'denied' : 'held';
  return (
    <Notice tone={isDenied ? 'bad' : admitted ? 'plain' : 'warn'}>
      <span className="strong">
        {basis === 'observed'
          ? `Would be ${word}.`
          : isDenied
            ? 'Denied.'
            : admitted
              ? 'Held, then approved.'
              : 'Held.'}
      </span>{' '}
      <Text>{String(message ?? reason)}</Text>{' '}
      {outcome === 'pending' && !admitted && <Link to={`/approvals/${id}`}>Review it</Link>}
    </Notice>
  );
}

export function Chain({ chain }: Pick<Explanation, 'chain'>): ReactNode {
  return (
    <div className="section">
      <h3>Chain</h3>
      <ol className="chain">
        {chain.map((link) => {
          const [title, caption] = wordsFor(link);
          const words =
            link.kind === 'trigger'
              ? `${link.person ?? 'An unknown person'} asked ${shortAgent(link.agent ?? 'an agent')}`
              : `${title}, ${caption}`;
          return (
            <li key={link.id}>
              <StepGlyph step={link} />
              {link.kind === 'gap' ? (
                <span>{link.gaps?.join('; ')}</span>
              ) : (
                <Link className="clip" to={stepPath(link)}>
                  <Text>
                    {link.from
                      ? `${shortAgent(link.from)} ${link.kind === 'handoff' ? 'handed off' : 'delegated'} to ${title}`
                      : words}
                  </Text>
                </Link>
              )}
            </li>
          );
        })}
      </ol>
    </div>
  );
}

function Record(step: Step): ReactNode {
  const text = (value: unknown): ReactNode =>
    value !== undefined && value !== null && value !== '' && <Text>{String(value)}</Text>;
  const code = (value: string | null | undefined): ReactNode => value && <code>{text(value)}</code>;
  const signed = (signings: readonly (Signing | undefined)[] = []): ReactNode =>
    text(signings.flatMap((signing) => signing?.person ?? []).join(', '));
  return (
    <Facts
      of={{
        Person: <Name>{step.person}</Name>,
        Agent: text(step.agent),
        Time: <Time>{step.time}</Time>,
        Basis: BASES[step.basis],
        Verdict: step.verdict && `${step.verdict} (${step.reason})`,
        Rule: text(step.rule),
        Risk: step.risk,
        'Checked by': text(step.checks?.join(', ')),
        [step.admitted ? 'Approved by' : 'Signed by']: signed(step.approvals),
        'Rejected by': signed([step.rejection]),
        'Settled by': signed([step.settlement]),
        Attempt: step.attempt,
        'Tools given': text(step.tools && (step.tools.join(', ') || 'none')),
        Model: text(step.model),
        'Prompt version': text(step.promptVersion),
        Temperature: step.temperature,
        Seed: step.irreproducible ? 'None, so it cannot be reproduced' : step.seed,
        Confidence: step.confidence,
        Cost: step.cost,
        Contract: code(step.contract),
        Grant: code(step.grant),
        'Source id': code(step.sourceId),
        Id: code(step.id),
      }}
    />
  );
}
